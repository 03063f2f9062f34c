# With provision copied into this folder:
#   packer build -var host=ADDRESS -var user=NAME -var key=FILE node.pkr.hcl

variable "host" { type = string }
variable "user" { type = string }
variable "key" { type = string }
variable "flags" { default = "" }

# `null` works on a guest that is already running, and saves no image. Put your platform's source,
# such as `qemu` or `amazon-ebs`, in its place.
source "null" "guest" {
  ssh_host             = var.host
  ssh_username         = var.user
  ssh_private_key_file = var.key
}

build {
  sources = ["source.null.guest"]

  provisioner "shell" {
    inline = ["mkdir -m 700 /tmp/build"]
  }

  provisioner "file" {
    sources     = ["${path.root}/provision", "${path.root}/recipe.yaml"]
    destination = "/tmp/build/"
  }

  provisioner "shell" {
    inline = [
      "chmod +x /tmp/build/provision",
      "sudo /tmp/build/provision apply /tmp/build/recipe.yaml --image=machine --yes ${var.flags}",
      "rm -r /tmp/build",
    ]
  }
}
