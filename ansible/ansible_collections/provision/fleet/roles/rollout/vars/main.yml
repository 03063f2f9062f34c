_provision_has_hooks: "{{ provision_drain is truthy or provision_resume is truthy }}"
_provision_mark: "{{ (provision_preview.workspace ~ '/drained') | quote }}"
_provision_is_drained: "{{ 'is-drained' in _provision_marked.stdout | default('') }}"
_provision_must_drain: >-
  {{ provision_preview.steps | length > 0 and (
       provision_drain_for == 'changes'
       or provision_preview.summary.needs_reboot
       or provision_preview.steps | selectattr('disturbs_gpus') | list | length > 0) }}
