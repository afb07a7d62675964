/* The pool's protocol. Two warps append numbered events to a log each, and take chunks by ticket.
   Their stores land in any order. The host reads what has landed, clears full chunks and supplies
   them again. A warp may give up waiting, and then counts its event as dropped. */

#define WARPS 2
#define CHUNKS 3
#define WORDS 2
#define TICKETS 4
#define EVENTS 5
#define NONE 255
#define TAKEN 128

byte pool[CHUNKS * WORDS];
byte ticket[TICKETS];
byte credit, reserved, tickets;
byte flying_to[WARPS] = NONE;  /* One store of each warp may be on its way. */
byte flying[WARPS];
byte dropped[WARPS];
byte read[WARPS];
byte finished;

inline land(w) {
  if
  :: flying_to[w] != NONE -> pool[flying_to[w]] = flying[w]; flying_to[w] = NONE; flying[w] = 0
  :: else
  fi
}

proctype Warp(byte w) {
  byte chunk = w, word, kept, place;
  do
  :: kept + dropped[w] == EVENTS -> break
  :: kept + dropped[w] < EVENTS && word < WORDS -> atomic {
       kept++;
       if
       :: pool[chunk * WORDS + word] = kept
       :: flying_to[w] == NONE -> flying_to[w] = chunk * WORDS + word; flying[w] = kept
       fi;
       word++
     }
  :: kept + dropped[w] < EVENTS && word == WORDS ->
     atomic { place = reserved; reserved++ }
     if
#ifdef NO_CREDIT_CHECK
     :: true ->
#else
     :: place < credit ->
#endif
        atomic { place = tickets % TICKETS; tickets++ }
        atomic { chunk = ticket[place]; assert(chunk < CHUNKS); ticket[place] = TAKEN | w; word = 0; place = 0 }
     :: else ->
        atomic { reserved--; place = 0 }
        if
        :: reserved < credit
        :: dropped[w]++
        fi
     fi
  od;
  finished++
}

proctype Memory() {
end:
  do
  :: atomic { flying_to[0] != NONE -> land(0) }
  :: atomic { flying_to[1] != NONE -> land(1) }
  od
}

byte current[WARPS], next[WARPS] = NONE, word_of[WARPS], used;

#define unread(w) pool[current[w] * WORDS + word_of[w]]
#define can_read(w) (word_of[w] < WORDS && unread(w) != 0)
#ifdef NO_WHOLE_CHUNK_CHECK
#define can_free(w) (next[w] != NONE)
#else
#define can_free(w) (next[w] != NONE && word_of[w] == WORDS)
#endif
#define taker (ticket[used % TICKETS] & ~TAKEN)
#define can_note (used < credit && (ticket[used % TICKETS] & TAKEN) && next[taker] == NONE)

byte offered[TICKETS];

inline take(w) { read[w]++; assert(unread(w) == read[w]); word_of[w]++ }

inline free(w) {
#ifndef NO_CLEARING
  pool[current[w] * WORDS] = 0;
  pool[current[w] * WORDS + 1] = 0;
#endif
  offered[credit % TICKETS] = current[w];
  ticket[credit % TICKETS] = current[w];
  credit++;
  current[w] = next[w]; next[w] = NONE; word_of[w] = 0
}

init {
  atomic {
    current[1] = 1;
    ticket[0] = 2; offered[0] = 2; ticket[1] = NONE & ~TAKEN; credit = 1;
    run Warp(0); run Warp(1); run Memory()
  }
  do
  :: atomic { can_note -> next[taker] = offered[used % TICKETS]; used++ }
  :: atomic { can_read(0) -> take(0) }
  :: atomic { can_read(1) -> take(1) }
  :: atomic { can_free(0) -> free(0) }
  :: atomic { can_free(1) -> free(1) }
  :: timeout -> break
  od;
  assert(finished == WARPS && read[0] + dropped[0] == EVENTS && read[1] + dropped[1] == EVENTS)
}
