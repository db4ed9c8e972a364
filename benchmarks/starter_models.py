"""Fits `auto` to each starter, and saves it in the package.

python benchmarks/starter_models.py
"""

import lzma

from algorank.core.model import Model
from algorank.formats import ImportOptions, read_results
from algorank.starter import STARTERS

for starter in STARTERS.values():
    results, _ = read_results(starter.folder, ImportOptions())
    starter.model_file.write_bytes(lzma.compress(Model.fit(results.matrix(), "auto").save()))
    print(starter.model_file.name, f"{starter.model_file.stat().st_size:,} bytes")
