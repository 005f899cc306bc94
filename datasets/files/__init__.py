"""Reading files: text, JSON, CSV and Parquet, with errors that give the file, line and field."""
