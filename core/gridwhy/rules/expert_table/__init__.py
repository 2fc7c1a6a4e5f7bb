"""The expert table: a rule base as people keep it in a spreadsheet, one row for each rule."""
