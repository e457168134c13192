"""What both directions of Arrow share."""

# In a field's metadata. Without it, a feature list of single values looks like a ragged feature.
FEATURE_LIST_MARK = b"tfnative.feature_list"
