"""Taking a corrected export back: what the memory held then, what a person changed in the file, and making that so."""
