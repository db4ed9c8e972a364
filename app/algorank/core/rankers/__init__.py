"""Methods that order the algorithms from what is known of a dataset."""
