"""A bundle's model card."""

from motamot.model.bundle import Bundle
from motamot_export.checkpoint import Provenance


def model_card(bundle: Bundle, provenance: Provenance) -> str:
    manifest, reference = bundle.manifest, bundle.manifest.reference
    mix = ", ".join(f"{share:.0%} {label}" for label, share in reference.label_mix.items())
    notes = "\n".join(f"- {note}" for note in provenance.notes)
    return f"""\
# {bundle.version}

A Motamot bundle: a CNN that labels a post's sentiment and an SVM that grades its strength, in one
ONNX graph. Serve it with `motamot run --model FOLDER`; score it with `motamot evaluate`.

## Licence

{manifest.licence}

## How it was made

{notes}

## What it holds

| | |
|---|---|
| labels | {", ".join(manifest.labels)} |
| scripts read | {", ".join(script.title() for script in manifest.text.scripts)} |
| vocabulary | {len(bundle.lists.vocabulary):,} tokens |
| lexicon | {len(bundle.lists.lexicon):,} words and phrases |
| labels given on its dev set | {mix} |
| mean confidence there | {reference.confidence:.2f} |
| unknown words there | {reference.unknown_word_rate:.1%} |
| posts declined there | {reference.declined_rate:.1%} |

It reads a post's words alone: not sarcasm, not the thread, and not whom the sentiment is about.
Use it for trends over many posts, and never to judge a person.
"""
