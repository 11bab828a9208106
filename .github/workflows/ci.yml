# SPDX-License-Identifier: Apache-2.0
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The tests install Hairspring, and copy it, to many places under /tmp.
      - name: Let the sandbox use namespaces
        run: |
          sudo apparmor_parser --replace <<'END'
          abi <abi/4.0>,
          profile hairspring-tests /tmp/**/hairspring-sandbox flags=(unconfined) { userns, }
          END
      - run: .ci/run

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: cc -g -O1 -pthread -o bank docs/examples/bank/bank.c
      - id: bank
        uses: ./packaging/action
        continue-on-error: true
        with:
          command: ./bank
          upload-sarif: false
      - name: It found the race
        env:
          STATUS: ${{ steps.bank.outputs.exit-code }}
        run: test "$STATUS" = 1
