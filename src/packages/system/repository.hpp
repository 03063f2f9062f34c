#pragma once

#include "engine/kind.hpp"
#include "fetch/openpgp.hpp"

namespace provision {

enum class KeyForm {
  binary,    // Any apt reads it, and trusts it for one source.
  armoured,  // rpm reads no other, and trusts it for every package.
};

struct SigningKey {
  std::string url;
  fetch::Fingerprint fingerprint;
  Path keyring;
  KeyForm form = KeyForm::binary;
  Position position;
  std::string repository;     // This is the repository's address.
  bool is_addressed = false;  // It is false for a key file beside the recipe.
};

SigningKey signing_key_of(const Resource& resource, const Path& keyring, KeyForm form);
// Plans a keyring that holds this key alone. Throws an Error if the address has no such key.
void plan_key(const SigningKey& key, Step& step, Context& context);

void add_key(const SigningKey& key, Wants& wants);

Goals apt_repository_goals(const Resource& resource, Setting& setting);
Goals rpm_repository_goals(const Resource& resource, Setting& setting);

}  // namespace provision
