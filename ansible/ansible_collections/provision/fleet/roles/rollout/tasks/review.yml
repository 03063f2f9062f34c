# A host without a plan must not end the play, or later batches would go unreviewed.
- name: Plan
  provision.fleet.apply:
  register: provision_preview
  ignore_errors: true
  ignore_unreachable: true

- name: Review the whole fleet, after its last batch
  when: ansible_play_hosts | last in ansible_play_batch
  run_once: true
  block:
    - name: Group the hosts by plan
      ansible.builtin.set_fact:
        provision_groups: >-
          {{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars)
                  | map(attribute='provision_preview', default={})))
             | provision.fleet.group_plans }}

    - name: Show the groups
      ansible.builtin.debug:
        msg: "{{ (provision_groups | provision.fleet.review(details=false)).splitlines() }}"

    - name: Write the review
      ansible.builtin.copy:
        content: "{{ provision_groups | provision.fleet.review }}"
        dest: "{{ provision_review }}"
        mode: "0600"  # Diffs quote the hosts' files.
      when: provision_review is truthy
      delegate_to: localhost
      vars: {ansible_become: false}
      become: false
      check_mode: false
      diff: false
      changed_when: false

    - name: Fail if a host has no plan
      ansible.builtin.fail:
        msg: "No plan for {{ unplanned | join(', ') }}"
      vars:
        unplanned: >-
          {{ provision_groups | selectattr('error') | rejectattr('error', 'eq', 'not planned')
             | map(attribute='hosts') | flatten }}
      when: unplanned | length > 0
