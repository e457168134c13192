"""What both directions of Arrow share."""

# This key in a field's metadata tells a feature list of single values from a ragged feature.
FEATURE_LIST_MARK = b"tfnative.feature_list"
