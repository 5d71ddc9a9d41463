"""The paper's Doc2Vec control."""

import time

import numpy as np

from junco.chats.validation import Labels, Outcome, Protocol
from junco.evaluation.splits import Rows

DOC2VEC = "doc2vec"
EPOCHS = 200
_DIMENSIONS = 52


def cross_validate_doc2vec(
    words: list[list[str]], labels: Labels, splits: list[tuple[Rows, Rows]], protocol: Protocol, epochs: int
) -> Outcome:
    """Vectors are learnt for the training blocks and inferred for the others."""
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    outcome = Outcome(np.zeros(len(labels)))
    started = time.process_time()
    for train_rows, test_rows in splits:
        documents = [TaggedDocument(words[row], [tag]) for tag, row in enumerate(train_rows)]
        model = Doc2Vec(dm=1, vector_size=_DIMENSIONS, alpha=0.03, min_alpha=0.01, workers=1, seed=protocol.seed)
        model.build_vocab(documents)
        train, test = np.empty((len(train_rows), 0)), np.empty((len(test_rows), 0))
        if len(model.wv):  # no word may be common enough
            model.train(documents, total_examples=len(documents), epochs=epochs)
            train = model.dv.vectors
            test = np.array([model.infer_vector(words[row], epochs=epochs) for row in test_rows])
        outcome.scores[test_rows] = protocol.score(train, labels[train_rows], test)
        outcome.features.append(train.shape[1])
    outcome.seconds = time.process_time() - started
    return outcome
