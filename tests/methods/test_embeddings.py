import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from junco import JuncoError
from junco.methods import embeddings, endpoint
from junco.methods.catalogue import make
from junco.methods.embeddings import Embedder
from junco.methods.settings import Settings
from junco.methods.sharing import sharing
from tests.messages import labelled


def vector(text):
    return [text.count(letter) for letter in "abcdefghijklmnopqrstuvwxyz"]


class Api(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        data = [{"index": index, "embedding": vector(text)} for index, text in enumerate(body["input"])]
        status, reply = self.server.script.pop(0) if self.server.script else (200, None)
        content = (reply or json.dumps({"data": data[::-1]})).encode()
        self.send_response(400 if "" in body["input"] else status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setattr(endpoint, "_BACKOFF_SECONDS", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.requests, server.script, server.url = [], [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_an_endpoint_is_asked_in_batches_retried_and_cached(api, tmp_path, monkeypatch):
    monkeypatch.setenv("JUNCO_EMBEDDING_KEY", "made-up")
    api.script += [(429, "slow down"), (503, "busy")]
    texts = (*labelled(100)[0], "", "")
    for _ in range(2):
        assert Embedder("small", api.url, tmp_path)(texts).tolist() == [vector(text) for text in texts]
    assert [len(body["input"]) for _, _, body in api.requests] == [64, 64, 64, 37]
    assert {(path, key, body["model"]) for path, key, body in api.requests} == {
        ("/v1/embeddings", "Bearer made-up", "small")
    }
    assert not any(b"prize" in file.read_bytes() for file in tmp_path.iterdir())
    Embedder("large", api.url, tmp_path)(texts[:1])
    assert len(api.requests) == 5


def test_what_was_paid_for_survives_a_failure(api, tmp_path):
    api.script += [(200, None), *[(500, "down")] * 6]
    embedder, texts = Embedder("small", api.url, tmp_path), tuple(labelled(100)[0])
    with pytest.raises(JuncoError, match="answered 500: down"):
        embedder(texts)
    api.requests.clear()
    embedder(texts)
    assert [len(body["input"]) for _, _, body in api.requests] == [36]


@pytest.mark.parametrize(
    ("status", "reply", "message"),
    [
        (401, "bad key", "JUNCO_EMBEDDING_KEY"),
        (307, "moved", "answered 307"),
        (200, "<html>", "one vector for each"),
        (200, '{"data": []}', "one vector for each"),
        (200, '{"data": [{"index": 0, "embedding": [NaN]}]}', "one vector for each"),
    ],
)
def test_a_bad_answer_is_named_and_not_retried(api, tmp_path, status, reply, message):
    api.script.append((status, reply))
    with pytest.raises(JuncoError, match=message):
        Embedder("small", api.url, tmp_path)(("hello",))
    assert len(api.requests) == 1


@pytest.mark.parametrize(
    "url", ["api.example/v1", "http://", "https://me:secret@api.example", "http://api.example?k=secret"]
)
def test_a_bad_address_is_refused_without_being_shown(url):
    with pytest.raises(JuncoError, match="--endpoint") as refusal:
        endpoint.embeddings_url(url)
    assert "secret" not in str(refusal.value)


def test_a_damaged_cache_is_named(api, tmp_path):
    embedder = Embedder("small", api.url, tmp_path)
    embedder(("hello",))
    [cache] = tmp_path.iterdir()
    cache.write_text("not a database")
    with pytest.raises(JuncoError, match=f"{cache.name}.*delete it"):
        embedder(("hello",))


def test_a_method_learns_from_an_endpoint(api, tmp_path):
    method = make("sentence-svm", Settings(embedder="small", endpoint=api.url, cache=tmp_path)).fit(*labelled(120))
    assert method.score(*labelled(60, seed=1)) > 0.8


def test_methods_that_share_a_dead_endpoint_wait_for_it_once(api, tmp_path):
    api.script += [(503, "down")] * 20
    settings = Settings(embedder="small", endpoint=api.url, cache=tmp_path)
    with sharing():
        for name in ("sentence-svm", "sentence-knn"):
            with pytest.raises(JuncoError, match="503"):
                make(name, settings).prepare(["hello"])
    assert len(api.requests) == 6


def test_a_local_model_agrees_with_transformers_and_is_cached_until_it_changes(tiny_encoder, tmp_path, monkeypatch):
    from transformers import AutoModel, AutoTokenizer

    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    embedder, texts = Embedder(str(folder), cache=tmp_path), ("win cash now for a prize", "lunch")
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    states = [model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].detach().numpy() for text in texts]
    assert embedder(texts) == pytest.approx(np.array([each.mean(0) for each in states]), abs=0.02)
    with monkeypatch.context() as patch:
        patch.setattr(embeddings, "load_encoder", None)
        assert embedder(texts[::-1]).tolist() == embedder(texts).tolist()[::-1]
        assert embedder.size() == 4 * model.num_parameters()
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    assert embedder(texts) == pytest.approx(np.array([each[0] for each in states]), abs=0.02)
