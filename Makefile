PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint model quality benchmarks

run: .venv/.base
	@$(BIN)/junco check \
		"Running ten minutes late, can you order for me?" \
		"482913 is your verification code. Do not share it with anyone." \
		"Your parcel is on hold. Pay the 1.99 fee today at https://post-redelivery.example/pay" \
		"Flash sale! 40% off all trainers until Sunday. Reply STOP to opt out" \
		"Нужны люди на yдaлённый зapaбoтoк, от 500 в день. Пиши + в лс"

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

model: .venv/.recipe
	$(BIN)/python -m recipe.build

quality: .venv/.recipe
	$(BIN)/python -m benchmarks.quality

benchmarks: .venv/.recipe
	$(BIN)/python -m benchmarks.lexical
	$(BIN)/python -m benchmarks.cascade
	$(BIN)/python -m benchmarks.scan
	$(BIN)/python -m benchmarks.grid
	$(BIN)/python -m benchmarks.chats
	$(BIN)/python -m benchmarks.service
	$(BIN)/python -m benchmarks.bot
	$(BIN)/python -m benchmarks.doors
	$(BIN)/python -m benchmarks.cluster

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml .venv/.compiled
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev .venv/.recipe: .venv/.%: pyproject.toml .venv/.compiled
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@

# Numba's cache does not notice a change in a routine that is called from another file.
.venv/.compiled: $(wildcard src/junco/text/*.*z src/junco/text/*.py) src/junco/detector/spans.py | $(BIN)/python
	@find src -name '*.nb[ic]' -delete
	@touch $@
