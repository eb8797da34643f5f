"""Builds assets/tags.safetensors, the built-in tags and their SigLIP vectors: `python -m scripts.build_tags CAPTIONS`.

The tags are ImageNet's classes, then the concrete nouns that are commonest in WordNet's sense counts,
in the built-in vocabulary and in a file of captions (one a line). Needs Debian's wordnet-base.
"""

from collections import Counter
from pathlib import Path

import typer

from core.search.nouns import imagenet_classes
from core.search.siglip import TAGS_FILE, TAGS_FORMAT, Siglip
from core.search.vectors import to_bytes
from core.search.word_sources import open_words
from core.search.words import FILLERS, split_words
from scripts.wordnet import VISIBLE_TOPICS, WORDNET, noun_senses, read_synsets

# A photo app should not guess at who someone is, so the only people are these.
PEOPLE = "person man woman child boy girl baby family crowd couple bride musician astronaut athlete chef photographer"
SCENES = """sunset sunrise night snow rain fog cloud rainbow storm lightning fire fireworks wave city village skyline
park forest desert field meadow countryside landscape portrait selfie wedding party concert orchestra parade picnic
birthday football baseball basketball tennis golf skiing surfing swimming cycling hiking camping dancing autumn winter
screenshot document receipt map text chart smartphone pyramid grass tree flower ruins sculpture graffiti playground"""
UNKIND = {
    "brothel",
    "morgue",
    "drug",
    "contraceptive",
    "condom",
    "female",
    "male",
    "bitch",
    "ass",
    "cock",
    "john",
    "junk",
}


def everyday_nouns(captions: Path) -> list[str]:
    synsets = {synset.id: synset for synset in read_synsets("noun")}
    ranks = {word: rank for rank, word in enumerate(open_words().common_words)}
    seen = Counter(split_words(captions.read_text()))
    as_noun, otherwise = Counter[str](), Counter[str]()
    for line in (WORDNET / "cntlist.rev").read_text().splitlines():
        key, _, count = line.split()
        lemma, _, sense = key.partition("%")
        (as_noun if sense[0] == "1" and int(sense[2:4]) in VISIBLE_TOPICS else otherwise)[lemma] += int(count)
    scores = {}
    for lemma, senses in noun_senses().items():
        usual, name = synsets[senses[0]], lemma.replace("_", " ")
        visible = usual.topic in VISIBLE_TOPICS and as_noun[lemma] >= otherwise[lemma]
        if visible and name in usual.names[:2] and len(name) > 2:
            familiarity = 12_000 / (1000 + ranks.get(lemma, len(ranks)))
            scores[name] = min(as_noun[lemma], 9) + seen[lemma] + seen[lemma + "s"] + familiarity
    return [name for name in sorted(scores, key=lambda name: (-scores[name], name)) if name not in FILLERS]


def main(captions: Path, everyday: int = 2000) -> None:
    classes = [names[0] for names in imagenet_classes()]
    taken = {name.lower() for name in classes}
    nouns = [
        noun
        for noun in dict.fromkeys([*PEOPLE.split(), *SCENES.split(), *everyday_nouns(captions)])
        if noun not in taken
    ]
    labels = classes + [noun for noun in nouns[:everyday] if noun not in UNKIND]
    TAGS_FORMAT.write(TAGS_FILE, {"vectors": to_bytes(Siglip().plain_vectors(labels))}, {"labels": labels})


if __name__ == "__main__":
    typer.run(main)
