# For plain `snakemake`. `priorline run` has the same settings in cli/running.py.
__use_yte__: true
__definitions__:
  - import os, sys
  - from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

# A checkout that is not installed has no plugin, and gets Snakemake's own messages.
?if LoggerPluginRegistry().is_installed("priorline"):
  logger: [priorline]

# This file would overrule a site's profile, which knows its machines better.
?if not ("SNAKEMAKE_PROFILE" in os.environ or any(word.startswith("--profile") for word in sys.argv)):
  cores: all
  # Snakemake waits out this timespan before it exits.
  max-jobs-per-timespan: 1000/1s

# A mistake in one analysis's data leaves the others running.
keep-going: true
# After a killed run the same command finishes the work. The Snakefile takes a lock that dies with its process.
rerun-incomplete: true
nolock: true
# The default scheduler starts an integer-programming solver for each choice.
scheduler: greedy
