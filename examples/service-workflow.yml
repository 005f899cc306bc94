# Copy to .github/workflows/. It expects the imported chats in shop/, and a baseline.json that was written as in
# docs/guides/gate-a-service.md. The variable CRSBENCH_GIT is the address of crsbench's repository, with @COMMIT.
name: Service check
on: pull_request
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      CRSBENCH_GIT: ${{ vars.CRSBENCH_GIT }}
      SERVICE_URL: ${{ vars.SERVICE_URL }}
      BENCH_HTTP_HEADERS: "Authorization: Bearer ${{ secrets.SERVICE_KEY }}"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install "git+$CRSBENCH_GIT#subdirectory=light"
      - run: bench run --systems http --set url="$SERVICE_URL" --datasets shop --tasks extract --every-turn --out runs
      - if: ${{ !cancelled() }}
        run: bench check baseline.json runs --require-fresh --summary "$GITHUB_STEP_SUMMARY"
