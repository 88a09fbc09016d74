# priorline run --workflow-profile slurm. See docs/cluster.md.
__use_yte__: true
__definitions__:
  - from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

# A checkout that is not installed has no plugin, and gets Snakemake's own messages.
?if LoggerPluginRegistry().is_installed("priorline"):
  logger: [priorline]

executor: slurm
jobs: 100 # In the queue at once.
local-cores: 2 # For the light rules, on the submit host.
# The plugin's default asks the accounting database, and hangs on a cluster that has none.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
latency-wait: 60 # A network file system may show a new file late.

# As in profiles/default, which this one replaces.
keep-going: true
rerun-incomplete: true
nolock: true
scheduler: greedy
