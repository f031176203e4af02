"""A PDF of one line."""

import io

import pypdf
from pypdf.generic import ContentStream, DictionaryObject, NameObject


def pdf_saying(words):
    def names(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, data, drawing = pypdf.PdfWriter(), io.BytesIO(), ContentStream(None, None)
    page = writer.add_blank_page(200, 200)
    font = names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = names(Font=names(F1=font))
    drawing.set_data(f"BT /F1 12 Tf 10 100 Td ({words}) Tj ET".encode())
    page.replace_contents(drawing)
    writer.write(data)
    return data.getvalue()
