# ansible-playbook -i INVENTORY rollout.yml --check --diff     review
# ansible-playbook -i INVENTORY rollout.yml                    roll out
- name: Keep the GPU nodes at their recipe
  hosts: gpu
  become: true
  gather_facts: false                  # Facts need Python on the host.
  serial: [1, 10, "10%"]
  roles:
    - role: provision.fleet.rollout
      provision_binary: ../../dist/provision
      provision_recipe: ubuntu2204-container-host
      provision_variables: {driver: "570"}
      provision_review: "{{ playbook_dir }}/review.md"
      provision_drain: "{{ playbook_dir }}/slurm-drain.yml"
      provision_resume: "{{ playbook_dir }}/slurm-resume.yml"
