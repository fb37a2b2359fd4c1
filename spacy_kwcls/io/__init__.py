"""Files: tables in and out, outputs that are whole or absent, and our saved formats."""
