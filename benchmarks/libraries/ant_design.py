"""Ant Design's own demos, from the data of its command-line tool, which is never run.

A page for each component under Data Entry and Navigation, and for the others that are or hold a control.
"""

import gzip
import json
from pathlib import Path

from . import react
from .cache import built_from

VERSION = "6.6.7"
CATEGORIES = {"Data Entry", "Navigation"}
# Not Calendar, which shows the current month.
OTHERS = "Alert Button Card Collapse Drawer FloatButton Layout List Modal Segmented Splitter Table Tag Tree Typography"
IMPORTS = {"react", "antd", "@ant-design/icons", "dayjs", "clsx"}


@built_from(
    *react.PACKAGES, f"antd@{VERSION}", f"@ant-design/cli@{VERSION}", "@ant-design/icons@6.3.4", "dayjs@1.11.23"
)
def build(modules: Path, folder: Path) -> list[str]:
    data = json.loads(gzip.decompress((modules / f"@ant-design/cli/data/v{VERSION}.json.gz").read_bytes()))
    pages = {
        component["name"].lower(): react.usable([demo["code"] for demo in component["demos"]], IMPORTS)
        for component in data["components"]
        if component["category"] in CATEGORIES or component["name"] in OTHERS.split()
    }
    return react.demo_pages(modules, folder, pages)
