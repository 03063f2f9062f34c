provision_drain:
provision_resume:
provision_drain_for: changes
provision_require_verified: true
provision_review:

# Null leaves the module's default. `| default(omit)` would also drop, without a word, a value
# that refers to an undefined variable.
provision_remote_src:
provision_files:
provision_binary:
provision_state:
provision_variables:
provision_secrets:
provision_extras:
provision_upgrade:
provision_prune:
provision_replace:
provision_allow_destructive:
provision_user:
provision_save_plan:
provision_plan:
provision_mirrors:
provision_netrc:
provision_ca_file:
provision_catalog:
provision_offline:
provision_verify:
provision_wait_idle:
provision_allow_busy:
provision_reboot:
provision_reboot_command:
provision_reboot_timeout:
provision_flags:
provision_workspace:
