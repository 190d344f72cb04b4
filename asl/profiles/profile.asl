// The profile in force. It is fixed when the ASL is translated, so asking for it costs nothing at run time.

type ProfileName of enumeration {
    Hardware,   // real arithmetic, as docs/numerics.md defines it
    PtoV0       // the official model's placeholder, bit for bit
};

config Profile: ProfileName = Hardware;
