- name: Take no new jobs
  ansible.builtin.raw: >-
    scontrol update NodeName={{ inventory_hostname_short | quote }} State=DRAIN Reason=provision

- name: Wait up to a day for running jobs to end
  ansible.builtin.raw: sinfo --noheader --nodes={{ inventory_hostname_short | quote }} --format=%T
  register: slurm_state
  until: "'drained' in slurm_state.stdout"
  retries: 1440
  delay: 60
  changed_when: false
