// Addresses, the cache, downloads from the disk, and keys. HTTP is left to test_downloads.py.

#include <gmock/gmock.h>

#include "fetch/downloader.hpp"
#include "fetch/openpgp.hpp"
#include "fetch/problems_of.hpp"
#include "fetch/url.hpp"
#include "host/files.hpp"
#include "host/system.hpp"
#include "support/scratch_folder.hpp"
#include "util/redact.hpp"

namespace provision::fetch {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Pairs = std::vector<std::pair<std::string, std::string>>;

TEST(Redact, HidesSecretsAndNothingElse) {
  for (const auto& [text, expected] : Pairs{
           {"https://me:pw@h/a", "https://***@h/a"},
           {"https://token@h:8/a@b", "https://***@h:8/a@b"},
           {"https://me:p@w@h", "https://***@h"},
           {"'https://me:p/w#@h/a' is bad", "'https://***@h/a' is bad"},
           {"https://h/t/ab-12/c/noarch", "https://h/t/***/c/noarch"},
           {"https://h/pool/t/ab-12/c", "https://h/pool/t/***/c"},
           {"https://h/conda/t/ab-12.", "https://h/conda/t/***."},
           {"http://h/a?v=1&Token=x=y&X-Amz-Signature=z#f",
            "http://h/a?v=1&Token=***&X-Amz-Signature=***#f"},
           {"get http://h/?api_key=k: refused", "get http://h/?api_key=***: refused"},
           {"http://h/a?" + std::string(40, 'x') + "&v=1", "http://h/a?***&v=1"},
           {"http://a:b@h/x=http://c:d@i/y", "http://***@h/x=http://***@i/y"},
           {"http://h/?to=http://c:d@i/y", "http://h/?to=http://***@i/y"},
           {"http://a:b@h\nhttp://c:d@i", "http://***@h\nhttp://***@i"},
       }) {
    EXPECT_EQ(redact(text), expected);
    EXPECT_EQ(redact(expected), expected);
  }
  for (const char* text : {"", "://", "me@example.org", "file:///t/a/b", "http://h:80/@scope/a",
                           "http://[::1]/a@b", "see http://h and me@h", "http://h/t/a.tar?v=2",
                           "http://h/debian/pool/main/t/tmux/tmux_3.3a-3_amd64.deb"}) {
    EXPECT_EQ(redact(text), text);
  }
}

TEST(Mirrors, TheLongestPrefixOfWholePartsWins) {
  const Network network{.mirrors = {{"https://h", "http://m/all/"},
                                    {"https://h/cuda/", "file:///srv/cuda"},
                                    {"https://root", "file:///"}}};
  for (const auto& [url, expected] : Pairs{
           {"https://h/a", "http://m/all/a"},
           {"https://h/cuda", "file:///srv/cuda"},
           {"https://h/cuda/a/", "file:///srv/cuda/a/"},
           {"https://h/cuda?a", "file:///srv/cuda?a"},
           {"https://h/cudann/a", "http://m/all/cudann/a"},
           {"https://root/a", "file:///a"},
           {"https://h.other/a", "https://h.other/a"},
           {"https://h:8/a", "https://h:8/a"},
       }) {
    EXPECT_EQ(network.mirrored(url), expected);
  }
}

TEST(Url, OnlyWellFormedAddressesPass) {
  for (const char* url :
       {"http://h", "HTTPS://me:pw@h:8/a?b#c", "http://[::1]/", "file:///a%20b", "file:/a"}) {
    EXPECT_EQ(problems_of([&] { require_url(url); }), "") << url;
  }
  for (const char* url :
       {"", "h/a", "/a", "ftp://h/a", "http://", "http:/h", "http:///a", "http://h:port/",
        "http://h/a b", "http://h/a\n", "file://a/b", "file:a"}) {
    EXPECT_THAT(problems_of([&] { require_url(url); }), HasSubstr("not a valid address")) << url;
  }
  EXPECT_THAT(problems_of([] { require_url("ftp://me:hush@h"); }), Not(HasSubstr("hush")));
}

TEST(Url, Parts) {
  EXPECT_EQ(host_of("https://me:pw@h.invalid:8/a"), "h.invalid");
  EXPECT_EQ(display_name("https://h/a/b%20c.tar?token=x"), "b c.tar");
  EXPECT_EQ(display_name("https://h/a/"), "a");
  EXPECT_EQ(display_name("https://h"), "h");
  EXPECT_EQ(local_path_of("https://h/a"), std::nullopt);
  EXPECT_EQ(local_path_of("file://localhost/a"), Path("/a"));
}

TEST(Url, AnyPathSurvivesAsAnAddress) {
  const Path path("/a b/#?%2F%41+\n\xff/é");
  EXPECT_EQ(local_path_of(file_url(path)), path);
  EXPECT_EQ(file_url(Path("/a b/c.tar")), "file:///a%20b/c.tar");
}

TEST(Url, ALoginStaysWithItsOrigin) {
  const std::string origin = "https://me:p%40@h/a";
  EXPECT_EQ(carry_login(origin, "https://h/b"), "https://me:p%40@h/b");
  for (const char* other : {"https://i/b", "http://h/b", "https://h:8/b", "https://you:x@h/b"}) {
    EXPECT_EQ(carry_login(origin, other), other);
  }
}

struct Downloads : testing::Test {
  Download offer(const std::string& name, const std::string& content) const {
    files.write(scratch.path() / name, content);
    return {file_url(scratch.path() / name), Sha256::of(content)};
  }

  Downloader downloader(const Network& network = {}) {
    return {cache, network, [this](const Event& event) {
              if (const auto* step = std::get_if<DownloadProgress>(&event)) {
                progress.push_back(*step);
              }
            }};
  }

  ScratchFolder scratch;
  host::Files files;
  Cache cache{scratch.path() / "var/cache"};
  std::vector<DownloadProgress> progress;
};

TEST_F(Downloads, LandInAPrivateFolderUnderTheirHash) {
  const Download download = offer("a b", "text");
  downloader().fetch({download, download});

  EXPECT_EQ(cache.find(download.sha256), cache.place_of(download.sha256));
  EXPECT_THAT(files.list(cache.folder()), ElementsAre(download.sha256.hex()));
  if (!host::is_windows()) {  // It reports no modes.
    EXPECT_EQ(files.inspect(cache.folder()).mode, k_private_folder_mode);
  }
  EXPECT_EQ(files.inspect(cache.folder().parent()).mode, k_folder_mode);
  ASSERT_EQ(std::ranges::count(progress, true, &DownloadProgress::finished), 1);
  EXPECT_TRUE(progress.back().finished);
  EXPECT_EQ(progress.back().name, "a b");
  EXPECT_EQ(progress.back().received, 4);
  EXPECT_EQ(progress.back().total, 4);
}

TEST_F(Downloads, AnEmptyFileIsADownload) {
  downloader().fetch({offer("empty", "")});
  EXPECT_TRUE(cache.find(Sha256::of("")));
}

TEST_F(Downloads, LookingWritesNothing) {
  const Download download = offer("a", "text");
  EXPECT_FALSE(cache.find(download.sha256));
  EXPECT_EQ(downloader().size_of(download.url), 4);
  EXPECT_EQ(downloader().read(download.url, 4), "text");
  EXPECT_THAT(problems_of([&] { std::ignore = downloader().read(download.url, 3); }),
              HasSubstr("larger than 3 B"));
  downloader().fetch({});
  EXPECT_THAT(files.list(scratch.path()), ElementsAre("a"));
}

TEST_F(Downloads, TheCacheServesWithoutTheSource) {
  const Download download = offer("a", "text");
  downloader().fetch({download});
  files.remove(scratch.path() / "a");
  progress.clear();
  downloader().fetch({download});
  EXPECT_THAT(progress, IsEmpty());
}

TEST_F(Downloads, ADamagedFileAndAStalePartAreReplaced) {
  const Download download = offer("a", "text");
  downloader().fetch({download});
  const Path place = cache.place_of(download.sha256);
  files.write(place, "test");
  files.write(Path(place.str() + ".part"), "other");
  EXPECT_FALSE(cache.find(download.sha256));

  downloader().fetch({download});
  EXPECT_EQ(files.read(place), "text");
}

TEST_F(Downloads, AWrongHashShowsBothAndKeepsNothing) {
  const Download page = offer("a", "\n<!DOCTYPE HTML><title>Log in</title>");
  const Sha256 wanted = Sha256::of("text");
  EXPECT_THAT(problems_of([&] {
                downloader().fetch({{page.url, wanted}});
              }),
              AllOf(HasSubstr("expected " + wanted.hex()),
                    HasSubstr("received " + page.sha256.hex()), HasSubstr("HTML")));
  for (const auto& name : files.list(cache.folder())) {
    EXPECT_EQ(files.read(cache.folder() / name), "") << name;
  }
  EXPECT_THAT(problems_of([&] {
                downloader().fetch({{offer("b", "plain").url, wanted}});
              }),
              AllOf(HasSubstr("wrong SHA-256"), Not(HasSubstr("HTML"))));
}

TEST_F(Downloads, EachFailureIsReportedAndTheRestArrive) {
  const Download good = offer("good", "text");
  const Download missing{file_url(scratch.path() / "missing"), Sha256::of("1")};
  const Download folder{file_url(scratch.path()), Sha256::of("2")};
  EXPECT_THAT(problems_of([&] {
                downloader().fetch({missing, folder, good});
              }),
              AllOf(HasSubstr("missing: there is no such file"), HasSubstr("it is a folder")));
  EXPECT_TRUE(cache.find(good.sha256));
  EXPECT_THROW(std::ignore = downloader().size_of(missing.url), Error);
}

TEST_F(Downloads, OfflineAMirrorOnTheDiskServes) {
  const Download download{"https://me:hush@h.invalid/a", offer("a", "text").sha256};
  EXPECT_THAT(problems_of([&] { downloader({.offline = true}).fetch({download}); }),
              AllOf(HasSubstr("offline"), Not(HasSubstr("hush"))));
  EXPECT_FALSE(files.inspect(cache.folder()).exists());

  const Mirror mirror{"https://me:hush@h.invalid", file_url(scratch.path())};
  downloader({.mirrors = {mirror}, .offline = true}).fetch({download});
  EXPECT_TRUE(cache.find(download.sha256));
}

constexpr const char* k_rsa = "FBAE9309028F3A554B97B676C54DB509674BC643";
constexpr const char* k_ed25519 = "4D53A773208D9BDC037226A32E0244C65831B007";
constexpr const char* k_v6 = "34AF845EE34C28D9F3887D62E6DC6367B8DA439134303B92B1F23EF385E318DB";

std::string key_file(const std::string& name) {
  return host::read_input("tests/unit/fetch/keys/" + name, 10'000);
}

Strings fingerprints_in(const std::string& data) {
  Strings fingerprints;
  for (const auto& key : read_public_keys(data)) {
    fingerprints.push_back(key.fingerprint.hex());
  }
  return fingerprints;
}

TEST(Fingerprint, IsReadAsPeopleWriteIt) {
  EXPECT_EQ(Fingerprint::parse("0xfbae 9309 028f 3a55 4b97  B676 C54D B509 674B C643\n").hex(),
            k_rsa);
  EXPECT_THAT(problems_of([] { Fingerprint::parse("C54DB509674BC643"); }), HasSubstr("key id"));
  for (const auto& text : Strings{"", std::string(39, 'A'), std::string(40, 'G')}) {
    EXPECT_THROW(Fingerprint::parse(text), Error) << text;
  }
}

TEST(Keys, FingerprintsAreThoseOfTheToolsThatMadeThem) {
  EXPECT_THAT(fingerprints_in(key_file("rsa.asc")), ElementsAre(k_rsa));
  EXPECT_THAT(fingerprints_in(key_file("both.gpg")), ElementsAre(k_rsa, k_ed25519));
  EXPECT_THAT(fingerprints_in(key_file("v6.asc")), ElementsAre(k_v6));
}

TEST(Keys, AKeyKeepsItsSubkeysAndNothingOfItsNeighbour) {
  EXPECT_EQ(read_public_keys(key_file("rsa.asc")).at(0).packets, key_file("rsa.gpg"));
  const auto both = read_public_keys(key_file("both.gpg"));
  EXPECT_EQ(both.at(0).packets, key_file("rsa.gpg"));
  EXPECT_EQ(both.at(1).packets, read_public_keys(key_file("ed25519.asc")).at(0).packets);
}

TEST(Keys, ArmourMayHaveTextAroundItAndAnyLineEnds) {
  const std::string text = "\xef\xbb\xbfOur keys:\n" + std::string(trim(key_file("rsa.asc"))) +
                           key_file("v6.asc") + "and\n" + key_file("ed25519.asc");
  EXPECT_THAT(fingerprints_in(text), ElementsAre(k_rsa, k_v6, k_ed25519));
  EXPECT_THAT(fingerprints_in(replace_all(text, "\n", " \r\n")),
              ElementsAre(k_rsa, k_v6, k_ed25519));
}

TEST(Keys, TheFormOfAHeaderDoesNotChangeTheFingerprint) {
  using namespace std::string_literals;
  const std::string key = key_file("rsa.gpg");
  ASSERT_EQ(key.substr(0, 3), "\x99\x01\x0d");  // The old form, and 269 bytes.
  for (const auto& header : {"\x9a\0\0\x01\x0d"s, "\xc6\xc0\x4d"s, "\xc6\xff\0\0\x01\x0d"s}) {
    EXPECT_THAT(fingerprints_in(header + key.substr(3)), ElementsAre(k_rsa));
  }
}

TEST(Keys, AllElseIsRefusedWithItsReason) {
  const std::string binary = key_file("rsa.gpg");
  const std::string armour = key_file("rsa.asc");
  const std::string secret = "\x95" + binary.substr(1);
  for (const auto& row : Pairs{
           {"", "no OpenPGP public key"},
           {"Not Found", "no OpenPGP public key"},
           {"<!DOCTYPE html><form>Log in</form>", "HTML page"},
           {secret, "secret key"},
           {binary + secret, "secret key"},
           {armour + replace_all(armour, "PUBLIC", "PRIVATE"), "secret key"},
           {binary.substr(0, binary.size() - 1), "ends within a packet"},
           {binary + "text", "not a packet"},
           {"\xc6\xe1" + binary, "does not state its length"},
           {binary.substr(0, 3) + "\x03" + binary.substr(4), "version 3"},
           {armour.substr(0, 200), "has no end"},
           {armour.substr(0, 100) + "!" + armour.substr(101), "not base64"},
       }) {
    EXPECT_THAT(problems_of([&] { read_public_keys(row.first); }), HasSubstr(row.second));
  }
}

}  // namespace
}  // namespace provision::fetch
