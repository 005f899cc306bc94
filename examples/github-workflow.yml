# Copy to .github/workflows/. It expects crsbench in requirements.txt, the runs in bench.toml, and a baseline from:
#   bench run --config bench.toml && bench check baseline.json --update
name: Regression check
on: pull_request
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      # Downloads are kept. Trained stages are not, so that a change of code cannot hide behind an old model.
      # --require-fresh fails the check if a stored run, stage or LLM reply was used all the same.
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cache/huggingface
            ~/.cache/crsbench/data
          key: downloads-${{ hashFiles('bench.toml') }}
      - run: pip install -r requirements.txt
      - run: bench run --config bench.toml --out runs --fresh
      - if: ${{ !cancelled() }}
        run: bench check baseline.json runs --require-fresh --junit check.xml --summary "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: check
          path: check.xml
