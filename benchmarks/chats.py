"""Every eligible pair of the Gitter rooms, beside a plain loop that refits CountVectorizer in each fold.

python -m benchmarks.chats [--pairs N] [--jobs N]
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from junco.chats.comparison import compare
from junco.chats.loading import Selection, load_chats
from junco.chats.pair_job import fold_numbers, pair_splits
from junco.chats.validation import Protocol
from junco.text.words import Tokenizer

ROOMS = Path(__file__).parents[2] / "shared/data/chats/gitter-rooms.jsonl.xz"
PROTOCOL = Protocol(percentiles=(10,), tfidf=False, tokenizer=Tokenizer(english_only=True))


def plain_pair(texts: list[str], first_folds: np.ndarray, second_folds: np.ndarray) -> tuple[int, ...]:
    """The pair's true and false positives and negatives, from the paper's description and nothing of junco's bag."""
    labels, splits = pair_splits(first_folds, second_folds)
    called = np.zeros(len(labels), bool)
    for train, test in splits:
        vectorizer = CountVectorizer(token_pattern="[a-z]{2,}")
        counts = vectorizer.fit_transform([texts[row] for row in train])
        p, q = (np.asarray(counts[rows].sum(axis=0)).ravel() for rows in (labels[train], ~labels[train]))
        shared = np.flatnonzero(p * q)
        p, q = p[shared] / p.sum(), q[shared] / q.sum()
        scores = p * np.log(p / q) - q * np.log(q / p)
        low, high = np.percentile(scores, 10, method="lower"), np.percentile(scores, 90, method="higher")
        columns = shared[(scores <= low) | (scores >= high)]
        model = LogisticRegression(solver="liblinear", max_iter=200, random_state=0)
        model.fit(counts[:, columns], labels[train])
        called[test] = model.predict(vectorizer.transform([texts[row] for row in test])[:, columns])
    cells = (called & labels, called & ~labels, ~called & ~labels, ~called & labels)
    return tuple(int(cell.sum()) for cell in cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, help="a random sample of this many pairs")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()

    started = time.perf_counter()
    chats = {name: texts.to_list() for name, texts in load_chats([Selection(ROOMS)])[0].texts_by_chat().items()}
    print(f"read {len(chats)} rooms in {time.perf_counter() - started:.1f} s")

    started = time.perf_counter()
    with TemporaryDirectory() as work:
        results = compare(chats, PROTOCOL, Path(work), sample=arguments.pairs, jobs=arguments.jobs).results
    ours = time.perf_counter() - started
    print(f"junco       {len(results):,} pairs in {ours:.1f} s, mean accuracy {results['accuracy'].mean():.4f}")

    get_reusable_executor().shutdown()  # so that both pay for starting their workers
    started = time.perf_counter()
    folds = {name: fold_numbers(len(texts), PROTOCOL) for name, texts in chats.items()}
    tasks = (delayed(plain_pair)(chats[a] + chats[b], folds[a], folds[b]) for a, b in results.select("a", "b").rows())
    plain = Parallel(arguments.jobs)(tasks)
    theirs = time.perf_counter() - started
    equal = sum(map(tuple.__eq__, plain, results.select("tp", "fp", "tn", "fn").rows()))
    print(f"plain loop  {len(plain):,} pairs in {theirs:.1f} s, {theirs / ours:.1f} times as long")
    print(f"equal confusion matrices in {equal:,} of {len(plain):,} pairs")


if __name__ == "__main__":
    main()
