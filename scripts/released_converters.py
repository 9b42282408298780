"""Record today's converters, so that a later release knows an unedited copy of them."""

from pathlib import Path

from migrator.rewrite.helper_module import CONVERTERS, digests, helpers_text, released

known = released() | digests(helpers_text(set(CONVERTERS)))
path = Path(__file__).parents[1] / "migrator" / "runtime" / "released.txt"
path.write_text("".join(f"{digest}\n" for digest in sorted(known)))
