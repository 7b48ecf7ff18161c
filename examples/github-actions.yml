# Copy this to .github/workflows/. It expects the graphs in graphs/, and this project as the submodule ttnn-validate/.
name: Validate TTNN graphs

on:
  pull_request:
  workflow_dispatch:
    inputs:
      repro:
        description: Upload a reproducer for each failure, and a script for each accuracy failure
        type: boolean
        default: false

permissions:
  contents: read
  security-events: write # For the SARIF upload.

jobs:
  validate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      # Any exit status but 0 fails the job, also 3: something was not checked.
      # To accept the failures that there are, commit reports/report.json as baseline.json.
      - name: Validate
        run: >
          ttnn-validate/tools/ttnn-validate graphs --enable-golden
          ${{ hashFiles('baseline.json') != '' && '--baseline baseline.json' || '' }}
          --json reports/report.json --html reports/report.html --junit reports/junit.xml --sarif reports/results.sarif
          ${{ inputs.repro && '--repro reproducers' || '' }}

      # For a model in PyTorch. Begin your check_model.py from ttnn-validate/examples/pytorch/check_model.py.
      - name: Check the PyTorch model
        if: ${{ !cancelled() && hashFiles('check_model.py') != '' }}
        run: |
          pip install "./ttnn-validate[pytorch]"
          python check_model.py ${{ inputs.repro && '--accuracy-script reproducers/model_accuracy.py' || '' }}

      - name: Annotate the graphs
        if: ${{ !cancelled() && hashFiles('reports/results.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: reports/results.sarif
      - name: Upload the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports
      - name: Upload the reproducers and the accuracy scripts
        if: ${{ !cancelled() && inputs.repro }}
        uses: actions/upload-artifact@v4
        with:
          name: reproducers
          path: reproducers
          if-no-files-found: ignore
