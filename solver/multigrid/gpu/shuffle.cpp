#include "solver/multigrid/gpu/shuffle.hpp"

#include <algorithm>

namespace diasolve::multigrid {

Shuffle::Shuffle(const gpu::Link& link, MPI_Comm comm, const Share& held,
                 std::span<const Wish> wishes)
    : link_(link) {
  const auto is_held = [&](GlobalIndex source) {
    return source >= held.first && source < held.last;
  };
  std::vector<GlobalIndex> ghosts;
  for (const Wish& wish : wishes) {
    if (!is_held(wish.source)) ghosts.push_back(wish.source);
  }
  std::ranges::sort(ghosts);
  ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  halo_.emplace(comm, held, ghosts);

  for (const bool own : {true, false}) {
    std::vector<Index> targets;
    std::vector<Index> sources;
    for (const auto [target, source] : wishes) {
      if (is_held(source) != own) continue;
      targets.push_back(target);
      sources.push_back(static_cast<Index>(
          own ? source - held.first : std::ranges::lower_bound(ghosts, source) - ghosts.begin()));
    }
    (own ? own_ : arriving_) = {{link, targets}, {link, sources}};
  }
  sent_rows_ = {link, halo_->sent_rows()};
  sent_ = {link, sent_rows_.size()};
  sent_on_host_.resize(sent_.size());
  arrived_ = {link, ghosts.size()};
}

void Shuffle::run(gpu::Entries to, gpu::Entries from) {
  gpu::move(link_, sent_.count(), {sent_.handle()}, {from.vector, sent_rows_.handle(), from.start});
  sent_.read(sent_on_host_);
  halo_->send(sent_on_host_);
  gpu::move(link_, own_.targets.count(), {to.vector, own_.targets.handle(), to.start},
            {from.vector, own_.sources.handle(), from.start});
  arrived_.write(halo_->finish());
  gpu::move(link_, arriving_.targets.count(), {to.vector, arriving_.targets.handle(), to.start},
            {arrived_.handle(), arriving_.sources.handle()});
}

}  // namespace diasolve::multigrid
