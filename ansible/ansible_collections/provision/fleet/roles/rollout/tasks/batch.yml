- name: Note who is in this batch
  ansible.builtin.set_fact:
    _provision_batch: "{{ ansible_play_batch }}"
    _provision_failure: ""
  run_once: true

# A failure is held back, so that the batch's other hosts are not left drained.
- name: Upgrade
  block:
    - ansible.builtin.import_tasks: host.yml
  rescue:
    - name: Hold the failure until the batch has finished
      ansible.builtin.set_fact:
        _provision_failure: "{{ ansible_failed_result.msg | default('') or 'a task failed' }}"

- name: Stop the roll-out at a host that failed or was lost
  ansible.builtin.fail:
    msg: "{{ _provision_failure or 'Lost ' ~ lost | join(', ') }}"
  vars:
    lost: "{{ _provision_batch | difference(ansible_play_batch) }}"
  when: _provision_failure is truthy or lost | length > 0
  any_errors_fatal: true
