#pragma once

#include "engine/files/file_goal.hpp"
#include "packages/system/replaced.hpp"
#include "packages/system/repository.hpp"

namespace provision {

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
