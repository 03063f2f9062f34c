#include "inspect/binaries.hpp"

#include "host/probe.hpp"

namespace provision::inspect {

namespace {

constexpr size_t k_page_size = 2048;
constexpr size_t k_cached_pages = 8192;

class CachedFile final : public host::OpenFile {
 public:
  CachedFile(std::unique_ptr<host::OpenFile> file, uint64_t id, std::vector<CachedPage>& pages)
      : m_file(std::move(file)), m_id(id), m_pages(pages) {}

  [[nodiscard]] uint64_t size() const override { return m_file->size(); }

  [[nodiscard]] std::string read(uint64_t offset, size_t count) const override {
    const uint64_t number = offset / k_page_size;
    if (count > k_page_size - offset % k_page_size) {
      return m_file->read(offset, count);
    }
    constexpr uint64_t k_prime = 1237;
    CachedPage& page = m_pages[(number + m_id * k_prime) % m_pages.size()];
    if (page.file != m_id || page.number != number) {
      page = {m_id, number, m_file->read(number * k_page_size, k_page_size)};
    }
    return page.bytes.substr(std::min(offset % k_page_size, page.bytes.size()), count);
  }

 private:
  std::unique_ptr<host::OpenFile> m_file;
  uint64_t m_id;
  std::vector<CachedPage>& m_pages;
};

}  // namespace

Binary::Binary(Path its_path, const Elf::Opener& opener) : path(std::move(its_path)) {
  const std::string name = path.name();
  is_extension = contains(name, ".cpython-") || name.ends_with(".abi3.so");
  try {
    elf.emplace(opener);
    // PyTorch loads some libraries by their path, whatever their names look like.
    is_extension = elf->defines(Symbol("PyInit_" + name.substr(0, name.find('.'))));
  } catch (const DamagedFile& error) {
    is_damaged = true;
    problem = error.what();
    return;
  } catch (const Error& error) {
    elf.reset();
    problem = error.what();
    return;
  }
  is_for_amd = elf->section(".hip_fatbin").has_value();
  try {
    if (const auto section = elf->section(".nv_fatbin")) {
      code = read_device_code(elf->file(), *section);
    } else if (elf->is_shared && !elf->has_sections()) {
      code_problem = "it has no table of sections";
    }
  } catch (const Error& error) {
    code_problem = error.what();
  }
}

// An environment may have more libraries than a process may have open files.
std::shared_ptr<const host::OpenFile> Binaries::open(const Path& path) {
  constexpr size_t k_most_open = 200;
  m_open.push_back(path);
  if (m_open.size() > k_most_open) {
    const auto oldest = m_binaries.find(m_open.front());
    m_open.pop_front();
    if (oldest != m_binaries.end() && oldest->second.elf) {
      oldest->second.elf->close();
    }
  }
  m_pages.resize(k_cached_pages);
  auto file = m_files.open(path);
  return file ? std::make_shared<CachedFile>(std::move(file), ++m_opened, m_pages) : nullptr;
}

const Binary* Binaries::at(const Path& path) {
  const auto [known, is_new] = m_names.try_emplace(path);
  if (!is_new) {
    return known->second;
  }
  Path real = path;
  // A file that may not be looked at is there, and its Binary then says why it is unreadable.
  bool exists = true;
  best_effort([&] {
    const FileType type = m_files.inspect(path).type;
    real =
        type == FileType::link ? m_files.resolve(path) : real_folder(path.parent()) / path.name();
    exists = type == FileType::link ? m_files.inspect(real).exists() : type != FileType::missing;
  });
  if (exists) {
    known->second =
        &m_binaries.try_emplace(real, real, [this, real] { return open(real); }).first->second;
  }
  return known->second;
}

bool Binaries::has(const Path& path) {
  const auto [listing, is_new] = m_listings.try_emplace(path.parent());
  if (is_new) {
    listing->second = host::Probe(m_files).list(path.parent().str());
  }
  return std::ranges::binary_search(listing->second, path.name());
}

const Path& Binaries::real_folder(const Path& folder) {
  const auto [known, is_new] = m_real_folders.try_emplace(folder, folder);
  if (Path& real = known->second; is_new) {
    best_effort([&] { real = m_files.resolve(folder); });
  }
  return known->second;
}

void Binaries::add(const Path& path, const std::shared_ptr<const host::OpenFile>& file) {
  const Binary& binary =
      m_binaries.try_emplace(path, path, [weak = std::weak_ptr(file)] { return weak.lock(); })
          .first->second;
  if (binary.elf) {
    binary.elf->close();
  }
  m_names[path] = &binary;
}

bool is_library_name(std::string_view name) {
  const size_t mark = name.rfind(".so");
  return mark != std::string_view::npos &&
         name.find_first_not_of("0123456789.", mark + 3) == std::string_view::npos;
}

bool matches_any(const Strings& globs, const Path& path) {
  const std::string_view whole = path.str();
  const std::string_view name = whole.substr(whole.rfind('/') + 1);
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return contains(glob, "/") ? matches_glob("*/" + glob, whole) : matches_glob(glob, name);
  });
}

bool needs_any(const Binary& binary, const Strings& globs) {
  return binary.elf && std::ranges::any_of(binary.elf->needed, [&](const std::string& name) {
           return matches_any(globs, Path() / name);
         });
}

}  // namespace provision::inspect
