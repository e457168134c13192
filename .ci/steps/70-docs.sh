scripts/docs
