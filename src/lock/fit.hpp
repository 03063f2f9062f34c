#pragma once

#include "engine/goal.hpp"
#include "stack/stack.hpp"

// Whether a lock says what its recipe does.
namespace provision::lock {

// A line for each thing that a transaction asks to have, sorted.
Strings asks_of(const Transaction& transaction);
std::map<std::string, Lock::Choice> choices_of(const Value& stack,
                                               const stack::Resolution& resolution);
// False for a file beside the recipe, which is the recipe's own affair.
bool is_locked(const Download& file);

// Chooses what the lock did, even if the catalog has newer versions by now.
stack::Resolution resolve_as_locked(stack::Request& request, const Facts& facts,
                                    const stack::Catalog& catalog, const Lock& lock);

// A step of the system's packages is named after the first, so their order would matter.
Lock with_todays_steps(Lock lock, const Goals& goals);

// Throws an Error that names each difference.
void require_fit(const Lock& lock, const std::map<std::string, Lock::Choice>& choices,
                 const Goals& goals);

// Gives the lock's addresses the credentials that the recipe has for them.
Lock with_logins(Lock lock, const Goals& goals);

}  // namespace provision::lock
