- name: Take jobs again
  ansible.builtin.raw: scontrol update NodeName={{ inventory_hostname_short | quote }} State=RESUME
