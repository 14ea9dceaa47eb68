#include "devices/asap3/array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace diasolve::asap3 {

Array::Array(Network network, const Machine& machine)
    : machine_(machine),
      placement_(place(network, machine)),
      links_(std::move(network.links)),
      memories_(network.memories, SharedMemory(machine.memory_words())) {
  for (const auto& [memory, first, kept] : network.kept) {
    if (first + std::ssize(kept) > machine.memory_words()) {
      throw HardwareFault("the words that a shared memory keeps do not fit");
    }
    std::ranges::copy(kept, memories_.at(memory).words.begin() + first);
    std::fill_n(memories_[memory].written.begin() + first, kept.size(), -1);
  }
  cores_.reserve(network.cores.size());
  for (CoreSetup& setup : network.cores) {
    SharedMemory* memory = setup.memory == no_memory ? nullptr : &memories_[setup.memory];
    cores_.emplace_back(std::move(setup), machine, memory);
  }
  fifos_.reserve(links_.size());
  std::size_t words = 0;
  for (const KeptWords& kept : network.kept) words += kept.words.size();
  for (std::size_t i = 0; i < links_.size(); ++i) {
    add_link(links_[i], placement_.hops[i]);
    words += fifos_.back().words().size();
  }
  for (const Core& core : cores_) core.check_ports();

  // Far more than a working program needs: every word and slot waits for each delay in turn.
  const Cycle delays = 1 + machine.miss_cycles + machine.memory_cycles + machine.hop_cycles;
  cycle_limit_ = 256 * delays * static_cast<Cycle>(words + machine.repeat_limit);
}

void Array::add_link(LinkSetup& link, int hops) {
  if (link.from.core == off_chip) {
    fifos_.push_back(Fifo::onto_chip(std::move(link.words)));
  } else if (link.to.core == off_chip) {
    std::size_t count = 0;
    for (const RowRange rows : link.rows) count += rows.size();
    fifos_.push_back(Fifo::off_chip(count));
  } else {
    fifos_.push_back(Fifo::between_cores(machine_.fifo_words, hops * machine_.hop_cycles));
  }
  if (link.from.core != off_chip) {
    cores_[link.from.core].attach_output(link.from.number, fifos_.back());
  }
  if (link.to.core != off_chip) cores_[link.to.core].attach_input(link.to.number, fifos_.back());
}

void Array::trace(Timeline& timeline, Cycle origin) {
  for (Core& core : cores_) core.trace_with({timeline, core.setup(), origin, machine_.hertz()});
}

void Array::send(Start start) {
  const auto starts_now = [&](const LinkSetup& link) {
    return link.from.core == off_chip && link.start == start;
  };
  // The streams share the host link in proportion to their lengths. Those that leave the chip take
  // their part of it beside the last to start.
  const bool last = start == Start::after_loading || !has_loading();
  double words = 0;
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const bool leaves = last && links_[i].to.core == off_chip;
    if (starts_now(links_[i]) || leaves) words += static_cast<double>(fifos_[i].words().size());
  }
  const double cycles = words / machine_.link_words_per_cycle();
  const Cycle opening = std::max(loading_.cycles, link_free_);
  link_free_ = opening + static_cast<Cycle>(cycles);
  for (std::size_t i = 0; i < links_.size(); ++i) {
    if (!starts_now(links_[i])) continue;
    fifos_[i].open(opening, cycles / std::max<std::size_t>(fifos_[i].words().size(), 1));
  }
  for (bool moved = true; moved;) {
    moved = false;
    for (Core& core : cores_) moved |= core.run(cycle_limit_ + link_free_);
  }
}

void Array::load() {
  send(Start::at_once);
  if (has_loading()) loading_ = account();
}

bool Array::has_loading() const {
  return std::ranges::count(links_, Start::after_loading, &LinkSetup::start) > 0;
}

Run Array::finish(std::span<Word> y) {
  send(Start::after_loading);
  if (!is_complete()) throw HardwareFault(describe_deadlock());
  for (Core& core : cores_) core.end_trace();
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const Word* word = fifos_[i].words().data();
    for (const RowRange rows : links_[i].rows) {
      std::copy_n(word, rows.size(), y.begin() + rows.first);
      word += rows.size();
    }
  }
  Run run = account();
  run.load_cycles = loading_.cycles;
  run.load_joules = loading_.joules;
  return run;
}

/// The host has all of its words, and none is left anywhere else.
bool Array::is_complete() const {
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const std::size_t due = links_[i].to.core == off_chip ? fifos_[i].words().size() : 0;
    if (fifos_[i].held() != due) return false;
  }
  return true;
}

std::string Array::describe_deadlock() const {
  const auto name = [&](int core) {
    return core == off_chip ? std::string("the host") : cores_[core].setup().name;
  };
  std::string text = "the asap3 array is deadlocked";
  for (const Core& core : cores_) {
    text += fmt::format("; {} ", core.setup().name);
    if (core.awaited() == nullptr) {
      text += "has halted";
      continue;
    }
    const LinkSetup& link = links_[core.awaited() - fifos_.data()];
    const bool reading = link.to.core == &core - cores_.data() && core.awaited()->held() == 0;
    text += reading ? "waits for a word from " + name(link.from.core)
                    : "waits for room at " + name(link.to.core);
    text += fmt::format(" (instruction {})", core.program_counter());
  }
  return text;
}

Run Array::account() const {
  const double scale = machine_.joules_per_nominal_picojoule();
  Run run;
  for (std::size_t i = 0; i < cores_.size(); ++i) {
    const Activity& did = cores_[i].activity();
    // A stalled core stops its clock, but one that refills its pipeline does not.
    const double picojoules = machine_.nominal_picojoules * (did.instructions + did.missed) +
                              machine_.read_picojoules * did.memory_reads +
                              machine_.write_picojoules * did.memory_writes;
    run.cores.push_back({cores_[i].setup().name, cores_[i].setup().phase, placement_.tiles[i], did,
                         scale * picojoules});
    run.cycles = std::max(run.cycles, cores_[i].clock());
  }
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const int from = links_[i].from.core;
    const int to = links_[i].to.core;
    const auto words = static_cast<std::int64_t>(fifos_[i].popped() + fifos_[i].held());
    const double each =
        machine_.first_hop_picojoules + machine_.further_hop_picojoules * (placement_.hops[i] - 1);
    run.cores[from == off_chip ? to : from].joules += scale * each * words;
    if (from == off_chip || to == off_chip) run.streamed_words += words;
  }
  run.area = machine_.core_area * cores_.size() + machine_.memory_area * memories_.size();
  run.joules =
      machine_.leakage * machine_.instruction_joules() * run.cycles * run.area / machine_.core_area;
  for (const CoreReport& core : run.cores) run.joules += core.joules;
  return run;
}

}  // namespace diasolve::asap3
