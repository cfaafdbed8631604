#!/bin/bash
# Debian's ABC predates `pdr -l`, a logging option that SymbiYosys always passes.
exec berkeley-abc "$1" "${2/pdr -v -l/pdr -v}"
