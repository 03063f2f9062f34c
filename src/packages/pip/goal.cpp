#include "packages/pip/goal.hpp"

#include "packages/pip/installer.hpp"
#include "packages/pip/planner.hpp"

namespace provision {

namespace {

class PipGoal final : public Goal {
 public:
  explicit PipGoal(PipTransaction transaction) : m_transaction(std::move(transaction)) {}

  void join(const std::shared_ptr<PipResources>& resources) {
    m_resources = resources;
    resources->transactions.emplace_back(outline.resources.front(), m_transaction);
  }

  void offer(const InstallerChoice& choose) {
    m_transaction.installer = choose(m_transaction, *this);
  }

  void absorb(const Goal& other) override {
    append(m_transaction.requirements,
           dynamic_cast<const PipGoal&>(other).m_transaction.requirements);
  }

  void add_wants(Wants& wants) const override {
    if (!absent) {
      // A lock must serve machines that have only pip.
      PipTransaction transaction = m_transaction;
      if (installer_of(transaction).is_optional()) {
        transaction.installer.reset();
      }
      wants.packages = transaction;
      wants.origins = {m_transaction.index};
      append(wants.origins, m_transaction.extra_indexes);
      append(wants.origins, m_transaction.find_links);
    }
  }

  void plan(Step& step, Context& context) const override {
    plan_pip_step(m_transaction, *m_resources, step, context);
  }

 private:
  PipTransaction m_transaction;
  std::shared_ptr<PipResources> m_resources = std::make_shared<PipResources>();
};

}  // namespace

std::unique_ptr<Goal> pip_goal(PipTransaction transaction) {
  return std::make_unique<PipGoal>(std::move(transaction));
}

void share_pip_pins(const Goals& goals) {
  const auto resources = std::make_shared<PipResources>();
  for (const auto& goal : goals) {
    if (auto* pip = dynamic_cast<PipGoal*>(goal.get())) {
      pip->join(resources);
    }
  }
}

void choose_installers(const Goals& goals, const InstallerChoice& choose) {
  for (const auto& goal : goals) {
    if (auto* pip = dynamic_cast<PipGoal*>(goal.get())) {
      pip->offer(choose);
    }
  }
}

}  // namespace provision
