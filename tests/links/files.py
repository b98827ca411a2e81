"""Archives, spreadsheets and Parquet files, as bytes."""

import io
import zipfile

import openpyxl
import pyarrow.parquet


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook(*sheets, edit=lambda book: None):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for at, rows in enumerate(sheets):
        sheet = book.create_sheet() if at else book.active
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(out)
    return out.getvalue()


def ods(*tables):
    styles = '<style:style style:name="off"><style:table-properties table:display="false"/></style:style>'
    content = f"<office:document-content>{styles}{''.join(tables)}</office:document-content>"
    content = content.replace("row", "table:table-row").replace("cell", "table:table-cell")
    content = content.replace("DOWN", "table:number-rows-repeated").replace("ACROSS", "table:number-columns-repeated")
    return zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})


def shared_strings(strings, sheet):
    relations = '<Relationship Id="a" Target="sheet.xml"/><Relationship Id="b" Target="sharedStrings.xml"/>'
    return zipped(
        {
            "xl/workbook.xml": '<workbook><sheet name="Links" r:id="a"/></workbook>',
            "xl/_rels/workbook.xml.rels": f"<Relationships>{relations}</Relationships>",
            "xl/sharedStrings.xml": f"<sst>{strings}</sst>",
            "xl/sheet.xml": f"<worksheet>{sheet}</worksheet>",
        }
    )


def parquet(**columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), out := io.BytesIO(), row_group_size=2)
    return out.getvalue()
