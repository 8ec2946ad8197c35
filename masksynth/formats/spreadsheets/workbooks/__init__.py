"""Reading one sheet of a workbook (.xlsx, .xls, .ods) as the texts that its cells show."""
