# GPUs. src/catalog/tables.cpp describes each key.
architectures:
  - {version: 3.0, name: Kepler, first_driver: 295, last_driver: 470, module: proprietary, source: &ptx "PTX ISA release history; NVIDIA's deprecation schedule and R560 announcement"}
  - {version: 3.5, name: Kepler, first_driver: 302, last_driver: 470, module: proprietary, source: *ptx}
  - {version: 3.7, name: Kepler, first_driver: 340, last_driver: 470, module: proprietary, source: *ptx}
  - {version: 5.0, name: Maxwell, first_driver: 331, last_driver: 580, module: proprietary, source: *ptx}
  - {version: 5.2, name: Maxwell, first_driver: 340, last_driver: 580, module: proprietary, source: *ptx}
  - {version: 6.0, name: Pascal, first_driver: 361, last_driver: 580, module: proprietary, source: *ptx}
  - {version: 6.1, name: Pascal, first_driver: 361, last_driver: 580, module: proprietary, source: *ptx}
  - {version: 7.0, name: Volta, first_driver: 384, last_driver: 580, module: proprietary, source: *ptx}
  - {version: 7.5, name: Turing, first_driver: 400, module: either, source: *ptx}
  - {version: 8.0, name: Ampere, first_driver: 445, module: either, source: *ptx}
  - {version: 8.6, name: Ampere, first_driver: 455, module: either, source: *ptx}
  - {version: 8.9, name: Ada, first_driver: 520, module: either, source: *ptx}
  - {version: 9.0, name: Hopper, first_driver: 520, module: either, source: *ptx}
  - {version: 10.0, name: Blackwell, first_driver: 565, module: open, source: *ptx}
  - {version: 10.3, name: Blackwell, first_driver: 575, module: open, source: *ptx}
  - {version: 12.0, name: Blackwell, first_driver: 570, module: open, source: *ptx}
  - {version: 12.1, name: Blackwell, first_driver: 575, module: open, source: *ptx}

# The architecture of each run is known. Its compute capability is a likely one.
pci_ids:
  - {first: 0x0fc0, last: 0x0fff, capability: 3.0, unconfirmed: true, source: &ids "pciutils/pciids pci.ids, 2026.08.22"}
  - {first: 0x1001, last: 0x102a, capability: 3.5, unconfirmed: true, source: *ids}
  - {first: 0x102d, last: 0x102d, capability: 3.7, unconfirmed: true, source: *ids}
  - {first: 0x102e, last: 0x103f, capability: 3.5, unconfirmed: true, source: *ids}
  - {first: 0x1180, last: 0x11ff, capability: 3.0, unconfirmed: true, source: *ids}
  - {first: 0x1280, last: 0x130b, capability: 3.5, unconfirmed: true, source: *ids}
  - {first: 0x1340, last: 0x139d, capability: 5.0, unconfirmed: true, source: *ids}
  - {first: 0x13ad, last: 0x13ae, capability: 5.2, unconfirmed: true, source: *ids}
  - {first: 0x13b0, last: 0x13bd, capability: 5.0, unconfirmed: true, source: *ids}
  - {first: 0x13be, last: 0x1436, capability: 5.2, unconfirmed: true, source: *ids}
  - {first: 0x15c2, last: 0x15ff, capability: 6.0, unconfirmed: true, source: *ids}
  - {first: 0x1613, last: 0x1676, capability: 5.2, unconfirmed: true, source: *ids}
  - {first: 0x1725, last: 0x172f, capability: 6.0, unconfirmed: true, source: *ids}
  - {first: 0x174d, last: 0x179c, capability: 5.0, unconfirmed: true, source: *ids}
  - {first: 0x17c2, last: 0x17fd, capability: 5.2, unconfirmed: true, source: *ids}
  - {first: 0x1b00, last: 0x1d56, capability: 6.1, unconfirmed: true, source: *ids}
  - {first: 0x1d81, last: 0x1df6, capability: 7.0, unconfirmed: true, source: *ids}
  - {first: 0x1e02, last: 0x1ff9, capability: 7.5, unconfirmed: true, source: *ids}
  - {first: 0x2080, last: 0x20ff, capability: 8.0, unconfirmed: true, source: *ids}
  - {first: 0x2182, last: 0x21d1, capability: 7.5, unconfirmed: true, source: *ids}
  - {first: 0x2200, last: 0x223f, capability: 8.6, unconfirmed: true, source: *ids}
  - {first: 0x2302, last: 0x23f0, capability: 9.0, unconfirmed: true, source: *ids}
  - {first: 0x2414, last: 0x25fb, capability: 8.6, unconfirmed: true, source: *ids}
  - {first: 0x2681, last: 0x28f8, capability: 8.9, unconfirmed: true, source: *ids}
  - {first: 0x2900, last: 0x29f1, capability: 10.0, unconfirmed: true, source: *ids}
  - {first: 0x2b85, last: 0x2df9, capability: 12.0, unconfirmed: true, source: *ids}
  - {first: 0x2f04, last: 0x2f58, capability: 12.0, unconfirmed: true, source: *ids}
  - {first: 0x3180, last: 0x3340, capability: 10.3, unconfirmed: true, source: *ids}

# Names are matched in lower case, by whole words, and the first row that matches counts.
cards:
  - {names: [rtx 2070], ids: [0x1f02, 0x1f07], capability: 7.5, source: &named "pci.ids, 2026.08.22; published deviceQuery output, or the chip"}
  - {names: [p2000], ids: [0x1c30, 0x1cfa], capability: 6.1, source: *named}
  - {names: [gtx 1080 ti], ids: [0x1b06], capability: 6.1, source: *named}
  - {names: [gtx 970], ids: [0x13c2], capability: 5.2, source: *named}
  - {names: ["rtx ???? ada", rtx 4050, rtx 4060, rtx 4070, rtx 4080, rtx 4090, l4, l40, l40s], capability: 8.9, unconfirmed: true, source: &chips "the chips that pci.ids gives for these names; for cards after 2023, common knowledge"}
  - {names: [quadro rtx, titan rtx, "rtx 20?0", "gtx 16?0", t4], capability: 7.5, unconfirmed: true, source: *chips}
  - {names: [rtx 5050, rtx 5060, rtx 5070, rtx 5080, rtx 5090], capability: 12.0, unconfirmed: true, source: *chips}
  - {names: [b100, b200], capability: 10.0, unconfirmed: true, source: *chips}
  - {names: [h100, h200, h800, gh200], capability: 9.0, unconfirmed: true, source: *chips}
  - {names: [rtx 3050, rtx 3060, rtx 3070, rtx 3080, rtx 3090, "rtx a????", a2, a10, a10g, a16, a40], capability: 8.6, unconfirmed: true, source: *chips}
  - {names: [a100, a800, a30], capability: 8.0, unconfirmed: true, source: *chips}
  - {names: [v100, v100s, titan v], capability: 7.0, unconfirmed: true, source: *chips}
  - {names: ["gtx 10?0", titan xp, p4, p40], capability: 6.1, unconfirmed: true, source: *chips}
  - {names: [p100], capability: 6.0, unconfirmed: true, source: *chips}
  - {names: [gtx 960, gtx 980, m40, m60], capability: 5.2, unconfirmed: true, source: *chips}
  - {names: [k80], capability: 3.7, unconfirmed: true, source: *chips}
  - {names: ["k20*", "k40*"], capability: 3.5, unconfirmed: true, source: *chips}
