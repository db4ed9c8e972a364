"""The one table reader: any file that holds rows and columns, to a `Table`."""
