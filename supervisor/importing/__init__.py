"""Reading the files that people have: accounts in a spreadsheet, and cookies from a browser."""
