#pragma once

#include "engine/files/file_goal.hpp"
#include "engine/kind.hpp"
#include "fetch/openpgp.hpp"
#include "packages/system/driver_swap.hpp"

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

// This goal covers a repository's files, its key, and the files that it replaces.
class RepositoryGoal : public FileGoal {
 public:
  using FileGoal::FileGoal;

  std::optional<SigningKey> key;
  Strings replaces;

  void trust(const SigningKey& signer) {
    key = signer;
    claims.push_back(file_claim(signer.keyring));
    places.push_back(signer.keyring);
  }

  void add_wants(Wants& wants) const override {
    if (key) {
      add_key(*key, wants);
    }
  }

  void plan(Step& step, Context& context) const override {
    if (key) {
      plan_key(*key, step, context);
    }
    plan_replaced(replaces, places, step, context);
    FileGoal::plan(step, context);
  }
};

}  // namespace provision
