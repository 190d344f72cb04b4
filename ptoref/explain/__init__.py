"""What an instruction is, told from the catalogs, the encodings and the ASL."""
