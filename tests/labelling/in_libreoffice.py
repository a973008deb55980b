"""Open a sheet in LibreOffice, grade each row, sort the rows by criterion, and save it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.table import TableSortField


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def connect(address):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    for _ in range(400):
        try:
            return resolver.resolve(f"uno:{address}StarOffice.ServiceManager")
        except NoConnectException:
            time.sleep(0.3)
    raise TimeoutError("LibreOffice did not start")


path = Path(sys.argv[1]).resolve()
address = f"pipe,name=judgekit-{os.getpid()};urp;"
profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
office = subprocess.Popen(["soffice", "--headless", profile, f"--accept={address}"])
desktop = connect(address).createInstance("com.sun.star.frame.Desktop")
try:
    form = {"FilterName": "Calc MS Excel 2007 XML"}
    if path.suffix == ".csv":  # Commas, double quotes and UTF-8.
        form = {"FilterName": "Text - txt - csv (StarCalc)", "FilterOptions": "44,34,76"}
    book = desktop.loadComponentFromURL(path.as_uri(), "_blank", 0, properties(Hidden=True, **form))
    page = book.Sheets.getByIndex(0)
    table = page.createCursor()
    table.gotoStartOfUsedArea(False)
    table.gotoEndOfUsedArea(True)
    header, *rows = table.getDataArray()
    answer, criterion, label = map(header.index, ("answer", "criterion", "label"))
    for number, row in enumerate(rows, 1):
        grade = row[answer][-1] if row[criterion] == "coverage" else "3"
        page.getCellByPosition(label, number).setFormula(grade)
    by = (TableSortField(Field=criterion, IsAscending=True),)
    table.sort(
        properties(
            SortFields=uno.Any("[]com.sun.star.table.TableSortField", by), ContainsHeader=True
        )
    )
    book.storeToURL(path.as_uri(), properties(**form))
    book.close(True)
finally:
    desktop.terminate()
    office.wait(60)
