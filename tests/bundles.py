"""Second bundles, for tests that swap or damage one."""

import json
import shutil

from motamot.model.bundle import DEFAULT_BUNDLE, MANIFEST


def edit_manifest(folder, **changes):
    manifest = json.loads((folder / MANIFEST).read_bytes())
    (folder / MANIFEST).write_text(json.dumps(manifest | changes))


def renamed_copy(folder, name):
    """The bundled model, copied to `folder` under another name and so another version."""
    shutil.copytree(DEFAULT_BUNDLE, folder, dirs_exist_ok=True)
    edit_manifest(folder, name=name)
    return folder
