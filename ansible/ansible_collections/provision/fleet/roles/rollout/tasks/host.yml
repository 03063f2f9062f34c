- name: Plan, to learn whether the host must be drained
  provision.fleet.apply:
  register: provision_preview
  when: _provision_has_hooks
  check_mode: true
  diff: false
  changed_when: false

# The mark lets a later run resume a host that failed, and keeps it from resuming one that someone
# else drained.
- name: Mark the host as drained, or find an earlier mark
  ansible.builtin.raw: >-
    {{ 'touch ' ~ _provision_mark ~ ' &&' if _provision_must_drain else '' }}
    if test -e {{ _provision_mark }}; then echo is-drained; fi
  register: _provision_marked
  when: _provision_has_hooks
  changed_when: false

- name: Drain
  ansible.builtin.include_tasks: "{{ provision_drain }}"
  when: provision_drain is truthy and _provision_must_drain

- name: Apply
  provision.fleet.apply:
  register: provision_result

- name: Require that the host was verified
  ansible.builtin.fail:
    msg: >-
      Not verified: {{ 'a reboot is needed' if provision_result.reboot_needed else 'a GPU is busy' }}
  when:
    - provision_require_verified | bool
    - provision_result is changed or _provision_is_drained
    - >-
      provision_result.reboot_needed
      or provision_result.checks | default([]) | selectattr('busy') | list | length > 0

- name: Resume
  ansible.builtin.include_tasks: "{{ provision_resume }}"
  when: provision_resume is truthy and _provision_is_drained

- name: Remove the mark
  ansible.builtin.raw: rm {{ _provision_mark }}
  when: _provision_is_drained
  changed_when: false
