"""What the files of each kind hold, as plain data for `stillflow inspect`."""
