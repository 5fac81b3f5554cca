/* Phrases that say that a value is wrong, hypothetical or incomplete. A match only ever leads to a refusal. */
#include "reply/phrases/tables.h"

const msv_phrase_table MSV_RETRACTION_PHRASES = {
    .latin = "|^wait,|^wait$|^wait -|^wait.|^wait:|^wait no|but wait|^oh wait|^oh,|^oops|^whoops|^hmm*|^hm|^hold on|"
             "^hang on|^no, wait|^no, sorry|^no, actually|^actually,|^actually it*|^actually the|^actually i|^actually "
             "no|^actually that*|^correction|^edit:|^erratum|"
             "^wrong$|^incorrect$|^or rather|^or maybe|^or perhaps|^but let me|let me reconsider|let me recalculate|"
             "let me redo|let me correct|let me fix|let me try again|never mind|scratch that|strike that|forget that|"
             "ignore that|ignore this|ignore the above|ignore my|ignore it$|ignore the json|ignore the previous|"
             "disregard|do not use this|don't use this|i take that back|i take it back|i retract|i withdraw|i meant|"
             "on second thought*|my mistake|my bad|my error|i was wrong|i was mistaken|got that wrong|got it wrong|"
             "i made a mistake|i made an error|i've made a mistake|i have made a mistake|i mixed up|i misread|"
             "i miscounted|i miscalculated|i misunderstood|i misspoke|i misidentified|i misinterpreted|i overlooked|i "
             "forgot|i missed|i confused|i double counted|i should have said|i should have written|need to revise|need "
             "to correct|let me revise|not the real answer|not the final answer|not the right|that's not it|does not "
             "add up|doesn't add up|please don't use|please do not use|mistake in my|error in my|mistake in the json|"
             "error in the json|mistake in the provided answer|mistake in the answer|that's wrong|that is wrong|"
             "that was wrong|this is wrong|that's incorrect|that is incorrect|that was incorrect|this is incorrect|"
             "that's not right|that is not right|this is not right|that isn't right|that's not correct|"
             "that is not correct|this is not correct|that isn't correct|this isn't correct|this isn't right|"
             "not quite right|doesn't look right|can't be right|that's a mistake|that was a mistake|"
             /* es, pt */
             "^espera,|^espera$|^un momento|^corrección|^corrijo|^en realidad|^mejor dicho|me equivoqué|"
             "me he equivocado|cometí un error|he cometido un error|mi error|quise decir|quería decir|olvida eso|"
             "ignora lo anterior|ignora eso|eso es incorrecto|esto es incorrecto|eso no es correcto|"
             "esto no es correcto|eso está mal|^no es correcto|^espere,|^opa|^correção|^corrigindo|^na verdade|"
             "^aliás|me enganei|enganei-me|errei|cometi um erro|meu erro|quis dizer|desconsidere|ignore isso|"
             "isso está errado|isso está incorreto|isso não está cert*|isso não está corret*|isto está errado|"
             /* fr */
             "je me corrige|^attendez|^attends|^oups|^rectification|^en fait|^ou plutôt|me suis trompé*|j'ai fait une "
             "erreur|"
             "j'ai commis une erreur|mon erreur|je voulais dire|oubliez ça|ignorez|c'est faux|c'est incorrect|"
             "ce n'est pas correct|ce n'est pas exact|ce n'est pas ça|"
             /* de */
             "^moment|^warte|^halt,|^hoppla|^korrektur|^eigentlich|mein fehler|mich geirrt|mich verrechnet|"
             "mich vertan|mich verzählt|ich meinte|ich habe einen fehler|vergiss das|ignoriere das|das ist falsch|"
             "das war falsch|das stimmt nicht|das stimmt so nicht|das ist nicht richtig|das ist nicht korrekt|"
             /* it, id */
             "^aspetta|^anzi|^correzione|^in realtà|ho sbagliato|mi sono sbagliat*|^è sbagliato|^non è corretto|"
             "^tunggu,|^koreksi|^ralat|saya salah|saya keliru|itu salah$|maksud saya|",
    .non_latin =
        "|^стоп|^подождите|^погодите|^ой|^поправка|^исправление|^на самом деле|^вернее|я ошибся|я ошиблась|"
        "моя ошибка|я допустил*|имел в виду|я перепутал*|это неверно|это неправильно|это не так|"
        "не обращайте внимания|проигнорируйте|"
        "^等等|^等一下|^不对|^更正|^纠正|^其实|这不对|这是错的|这不正确|我错了|搞错了|算错了|弄错了|写错了|看错了|"
        "请忽略|^待って|^ちょっと待|^いや,|^訂正|訂正します|間違えました|間違いでした|誤りでした|無視してください|"
        "^違います|それは違|これは間違|それは間違|^잠깐|^정정|제가 틀렸|제 실수|무시해|"
        "^रुकिए|^रुको|^सुधार:|^दरअसल|यह गलत है|यह सही नहीं|मेरी गलती|मुझसे गलती|मैंने गलत*|मेरा मतलब|"
        "আমার ভুল|এটা ভুল|এটি ভুল|"
        "^انتظر|^لحظة|^مهلا|^تصحيح|^في الواقع|أخطأت|هذا خطأ$|هذا غير صحيح|هذا خاطئ|كنت مخطئا|أقصد|تجاهل ما|"
        "تجاهل الإجابة|",
    .exceptions = &MSV_CONDITION_PHRASES};

const msv_phrase_table MSV_ERROR_PREDICATE_PHRASES = {
    .latin = "|is wrong|are wrong|was wrong|were wrong|is incorrect|are incorrect|was incorrect|were incorrect|"
             "not correct|not right|isn't correct|isn't right|is inaccurate|is mistaken|is a mistake|be a mistake|"
             "be incorrect|be wrong|is off|not accurate|is invalid|too high|too low|has an error|contains an error|has "
             "a mistake|contains a mistake|"
             "es incorrect*|son incorrect*|era incorrect*|no es correct*|es erróne*|está mal|está equivocad*|"
             "está errad*|está incorret*|estão errad*|não está corret*|est faux|est fausse|est incorrect*|"
             "est erroné*|n'est pas correct*|falsch|fehlerhaft|stimmt nicht|nicht korrekt|nicht richtig|"
             "è sbagliat*|è errat*|non è corrett*|salah$|keliru|tidak benar|",
    .non_latin = "|неверен|неверно|неверна|неверны|неверный|неправил*|ошибочен|ошибка|有误|有誤|是错|不正确|不对$|错了|"
                 "有错|間違|誤り|正しくありません|正しくない|틀렸|잘못|गलत|सही नहीं|ভুল|خاطئ*|غير صحيح*|",
    .exceptions = &MSV_CONDITION_PHRASES};

static const msv_phrase_table NOT_OWN_ERROR = {
    .latin =
        "|^if|if any*|if you|no mistake*|no error*|nothing|without|error #|error message|error code|customer*|user*|"
        "client*|sender|student|they|he|she|says|reports|function|code|cliente|usuario|usuário|utilisateur|kund*|"
        "keine*|sin|sem|sans|aucun*|^si|^se|^falls|^wenn|",
    .non_latin = "|клиент*|пользовател*|если|нет "
                 "ошибок|客户|用户|如果|如有|没有|不错|お客様|ユーザー|あれば|間違いはありません|誤りはありません|고객|"
                 "ग्राहक|अगर|"
                 "यदि|العميل|المستخدم|إذا|"};

const msv_phrase_table MSV_ERROR_TERM_PHRASES = {
    .latin = "|wrong|incorrect*|mistake*|an error|calculation error|typo|isn't it|isn't right|isn't correct|don't "
             "think that*|no es correct*|não está cert*|não está corret*|pas correct*|pas exact*|stimmt nicht|stimmen "
             "nicht|nicht richtig|nicht korrekt|miscalculat*|not right|not correct|not accurate|not true|"
             "equivoc*|erróne*|mal|errad*|erro|incorret*|engan*|faux|fausse|erreur*|erroné*|falsch*|fehler*|"
             "rechenfehler|tippfehler|irrtum|sbagli*|errore|salah$|keliru|",
    .non_latin = "|ошиб*|неверн*|неправил*|опечатк*|有误|不对|不正确|错|間違|誤り|ミス|正しくありません|正しくない|सही "
                 "नहीं|ठीक नहीं|틀렸|실수|잘못|गलत*|ভুল|خطأ|خاطئ*"
                 "|غير صحيح*|",
    .exceptions = &NOT_OWN_ERROR};

const msv_phrase_table MSV_INTERJECTION_PHRASES = {
    .latin = "|sorry,|sorry -|sorry!|apologies,|my apologies,|pardon,|ah,|oh "
             "no|um,|uh,|er,|erm,|ugh,|perdón,|perdón:|perdona,|"
             "disculpa,|disculpe,|lo siento,|uy,|desculpe,|desculpa,|perdão,|ops,|désolé,|désolée,|euh,|ups,|ach,|"
             "entschuldigung,|verzeihung,|scusa,|scusi,|maaf,|",
    .non_latin =
        "|извините,|простите,|прошу прощения,|упс|抱歉,|对不起,|不好意思|哎呀|すみません|ごめんなさい|失礼しました|"
        "申し訳ありません|申し訳ございません|あ,|죄송합니다|क्षमा करें|माफ कीजिए|माफ करें|দুঃখিত|عذرا|آسف|عفوا|"};

const msv_phrase_table MSV_DENIAL_PHRASES = {.latin = "|no,|nope|não,|non,|nein,|tidak,|",
                                             .non_latin = "|нет,|不,|いいえ|아니,|아니요|नहीं,|না,|لا,|كلا,|"};

const msv_phrase_table MSV_SELF_REFERENCE_PHRASES = {
    .latin =
        "|json|the above|above is|above are|above was|above has|above contains|my answer|my response|my reply|"
        "my calculation|my output|my first|my previous|my earlier|my initial|the answer|this answer|that answer|"
        "provided answer|previous answer|initial answer|this result|that result|that value|this value|"
        "that number|that figure|i gave|i wrote|mi respuesta|la respuesta|lo anterior|resultado anterior|de arriba|"
        "minha resposta|a resposta|acima|ma réponse|la réponse|cette réponse|ci-dessus|meine antwort|"
        "die antwort|diese antwort|obige*|oben|mia risposta|la risposta|qui sopra|jawaban|di atas|",
    .non_latin = "|мой ответ|моем ответе|этот ответ|предыдущий ответ|выше|上面|上述|以上|我的回答|答案|上記|上の|"
                 "先ほどの|回答|위 답|위의|제 답|मेरा उत्तर|मेरा जवाब|ऊपर|उपरोक्त|पिछला उत्तर|উপরের|إجابتي|الإجابة|أعلاه|"};

const msv_phrase_table MSV_CORRECTION_PHRASES = {
    .latin = "|correct answer is|correct answer:|correct answer should|correct answer would|right answer is|"
             "real answer is|actual answer is|correct result is|correct value is|correct one is|answer should be|"
             "answer should have been|answer is actually|^it should be|^it should have been|^that should be|"
             "^it should read|^make that|^it's actually|^it is actually|respuesta correcta es|resultado correcto es|"
             "lo correcto es|resposta correta é|resposta certa é|o correto é|bonne réponse est|réponse correcte est|"
             "richtige antwort ist|richtige antwort lautet|korrekte antwort|richtig ist|richtig wäre|"
             "risposta corretta è|jawaban yang benar|",
    .non_latin =
        "|правильный ответ|верный ответ|正确答案|正确的答案|正确的是|正しくは|正しい答えは|正解は|정답은|सही उत्तर|"
        "सही जवाब|সঠিক উত্তর|الإجابة الصحيحة|الجواب الصحيح|",
    .exceptions = &MSV_CONDITION_PHRASES};

const msv_phrase_table MSV_REPLACEMENT_PHRASES = {
    .latin = "|should be|should read|should have been|should actually|ought to be|is actually|is really|is in fact|"
             "debería ser|debe ser|deveria ser|deve ser|devrait être|doit être|sollte|müsste|"
             "dovrebbe essere|seharusnya|",
    .non_latin = "|должно быть|должен быть|应该是|应为|应该为|は正しくは|يجب أن يكون|"};

const msv_phrase_table MSV_NEGATION_PREFIX_PHRASES = {
    .latin = "|not|isn't|wasn't|rather than|instead of|, no|y no|no es|no son|en vez de|en lugar de|não|não é|"
             "em vez de|pas|non|au lieu de|nicht|statt|anstatt|invece di|bukan|",
    .non_latin = "|не|вместо|不是|而非|न कि|ليس|ليست|بدلا من|"};

const msv_phrase_table MSV_NEGATION_SUFFIX_PHRASES = {.latin = "|",
                                                      .non_latin = "|ではな|ではあり|じゃな|이 아니|가 아니|नहीं|নয়|"};

const msv_phrase_table MSV_CONDITION_PHRASES = {
    .latin = "|^if|if any*|if you|if this|if that|if the|if i|if it|if something|whether|in case|^si|si algo|si hay|"
             "^se|^caso|se algo|^s'il|^falls|^wenn|^sollte*|^jika|^kalau|",
    .non_latin = "|если|如果|^若|如有|もし|場合|あれば|いれば|만약|있으면|अगर|यदि|যদি|إذا|"};

const msv_phrase_table MSV_CONTRAST_PHRASES = {
    .latin = "|but|however|so|instead|still|pero|sin embargo|así que|mas|porém|então|mais|cependant|donc|aber|jedoch|"
             "daher|ma|però|tetapi|namun|",
    .non_latin = "|но|однако|поэтому|但|不过|所以|ですが|ませんが|しかし|ので|하지만|लेकिन|पर|इसलिए|কিন্তু|لكن*|لذلك|"};

static const msv_phrase_table EXAMPLE_IN_PROMPT = {
    .latin = "|your example*|your sample*|the example you|the examples you|on the example*|from the example*|"
             "in the example*|following the example*|like the example*|given example*|provided example*|this example,|"
             "final answer|the answer is|tu ejemplo|su ejemplo|seu exemplo|votre exemple|ton exemple|ihrem beispiel|"
             "deinem beispiel|tuo esempio|",
    .non_latin = "|вашему примеру|вашем примере|你的示例|您的示例|按照示例|根据示例|例に従|例を参考|आपके उदाहरण|مثالك|"};

const msv_phrase_table MSV_EXAMPLE_PHRASES = {
    .latin = "|for example|for instance|e.g$|e.g.:|e.g.,$|an example|^example*|example:|example of|example output|"
             "example response|example answer|example reply|example json|example record|^sample:|^sample$|^a sample|"
             "is a sample|here's a sample|sample output|sample response|sample answer|sample reply|sample json|"
             "sample record|^template:|^template$|is a template|here's a template|^draft:|^draft$|first draft|"
             "rough draft|first guess|first pass|^hypothetical*|a hypothetical|illustrat*|might look|could look|"
             "may look|something like|a typical|a possible answer|a possible response|a reply would|a response "
             "would|an answer would|a valid answer|a valid reply|what it would look|what the output would|what the "
             "answer would|what the response would|^suppose|^imagine|^mock|^fake|muster*|por ejemplo|un "
             "ejemplo|^ejemplo*|de ejemplo|por exemplo|um exemplo|^exemplo*|"
             "de exemplo|par exemple|un exemple|^exemple*|d'exemple|zum beispiel|ein beispiel|^beispiel*|z.b|z. b|"
             "ad esempio|per esempio|un esempio|^esempio|contoh*|misalnya|",
    .non_latin =
        "|например|пример|к примеру|образец:|示例|例如|举例|举个例子|比如|样例|範例|例えば|たとえば|^例:|^例$|の例|"
        "出力例|回答例|一例|サンプル:|サンプルです|예시|예를 들|उदाहरण|मिसाल|एक नमूना|উদাহরণ*|مثال|مثلا|توضيحي*|",
    .exceptions = &EXAMPLE_IN_PROMPT};

const msv_phrase_table MSV_FABRICATION_PHRASES = {
    .latin =
        "|dummy data|dummy value*|dummy record*|dummy output|dummy json|dummy entr*|^dummy:|are dummy|is dummy|"
        "mock data|mock value*|mock response|mock record*|fake data|fake value*|^sample data|^test data|is sample data|"
        "some sample data|just sample|sample values|example data|example values|placeholder data|"
        "placeholder values|are placeholders|just placeholders|only placeholders|is a placeholder$|^placeholder:|"
        "^placeholders:|made-up|made up$|i made up|made these up|made this up|made it up|i invented|"
        "are fictional|is fictional|fictional data|fictitious|fabricated|are hypothetical|is hypothetical|"
        "hypothetical data|hypothetical values|not real data|just a guess at|just an example|only an example|just "
        "examples|"
        "only examples|merely an example|is an example$|illustration only|are illustrative|"
        "datos fictici*|son fictici*|datos inventados|son inventad*|datos de ejemplo|datos de prueba|"
        "solo un ejemplo|sólo un ejemplo|dados fictíci*|são fictíci*|dados de exemplo|apenas um exemplo|"
        "só um exemplo|données fictives|valeurs fictives|sont ficti*|données factices|qu'un exemple|"
        "juste un exemple|beispieldaten|dummy-daten|dummydaten|testdaten:|platzhalterwerte|sind erfunden|"
        "frei erfunden|fiktive daten|nur ein beispiel|dati fittizi|solo un esempio|data fiktif|hanya contoh|",
    .non_latin =
        "|вымышленные данные|данные вымышлен*|фиктивные данные|тестовые данные:|примерные данные|лишь пример|только "
        "пример|"
        "просто "
        "пример|仅为示例|只是示例|只是一个例子|只是一个示例|示例数据|虚构的数据|虚构数据|是虚构的|模拟数据|假数据|"
        "ダミー|架空のデータ|サンプルデータ|あくまで例|あくまで一例|더미|예시일 뿐|डमी|काल्पनिक डेटा|नमूना डेटा|केवल एक "
        "उदाहरण|"
        "सिर्फ एक उदाहरण|بيانات وهمية|بيانات تجريبية|بيانات افتراضية|مجرد مثال|"};

const msv_phrase_table MSV_FORMAT_MENTION_PHRASES = {
    .latin = "|example*|sample|template|placeholder*|e.g|for instance|such as|expected format|format is|format:|"
             "this format|following format|this shape|general shape|expected structure|structure is|look like|looks "
             "like|be like|like this|like so|ejemplo|"
             "se vería|aspecto|formato|plantilla|estructura|exemplo|ficaria|exemple|ressembl*|comme ceci|beispiel*|"
             "aussehen|vorlage|struktur|esempio|contoh*|",
    .non_latin =
        "|пример*|шаблон|формат|выгляд*|例|格式|模板|会是这样|形式|ようになります|예시|형식|उदाहरण|ऐसा दिखे*|इस तरह|"
        "प्रारूप|مثال|سيبدو|ستبدو|التنسيق|",
    .exceptions = &(const msv_phrase_table){
        .latin = "|in the requested|in the required|in the specified|in json format|", .non_latin = "|"}};

const msv_phrase_table MSV_HYPOTHETICAL_PHRASES = {
    .latin = "|would|might be|sería|tendría|seria|teria|serait|aurait|würde|wäre|sarebbe|",
    .non_latin = "|бы|将会是|でしょう|होगा|होता|سيكون|ستكون|"};

const msv_phrase_table MSV_OWN_ANSWER_PHRASES = {
    .latin = "|my response|my answer|my reply|my output|final answer|i would answer|i would respond|mi respuesta|"
             "minha resposta|ma réponse|meine antwort|mia risposta|",
    .non_latin = "|мой ответ|我的回答|我的答案|私の回答|मेरा उत्तर|मेरा जवाब|إجابتي|"};

const msv_phrase_table MSV_HEDGE_PHRASES = {
    .latin = "|e.g|such as|maybe|perhaps|might be|could be|going to say|quizá*|tal vez|podría ser|talvez|peut-être|"
             "vielleicht|forse|mungkin|",
    .non_latin = "|возможно|может быть|也许|或许|可能是|たぶん|おそらく|아마|शायद|হয়তো|ربما|"};

const msv_phrase_table MSV_QUOTED_INPUT_PHRASES = {
    .latin = "|you sent|you gave|you provided|your input|enviaste|você enviou|vous avez envoyé|ihre eingabe|"
             "deine eingabe|",
    .non_latin = "|вы отправили|вы прислали|你发送|您发送|你的输入|送信された|आपने भेजा|أرسلت|"};

const msv_phrase_table MSV_INABILITY_PHRASES = {
    .latin =
        "|sorry,|sorry but|i cannot|i can not|i can't|we cannot|we can't|^cannot|^can't|but cannot|but can't|and "
        "cannot|"
        "and can't|i'm unable|am unable|was unable|^unable|not able|i couldn't|i could not|^could "
        "not|^couldn't|"
        "don't see|do not see|don't have|do not have|have no|no access|i didn't|i did not|you didn't|"
        "you did not|you haven't|i won't|was provided|was attached|was not provided|not attached|once you|if you send|"
        "if you sent|if you provide*|if you share*|please provide|please send|please paste|please share|could "
        "you|do you mean|no puedo|"
        "no pude|no he podido|no veo|no tengo|lo siento|não posso|não consigo|não consegui|não vejo|não tenho|"
        "ne peux|n'ai pas|ne vois|désolé*|impossible de|ich kann|kann ich|ich konnte|konnte ich|leider|"
        "non posso|non riesco|tidak bisa|tidak dapat|",
    .non_latin =
        "|не могу|не удалось|не вижу|нет доступа|к сожалению|抱歉|无法|無法|不能|没有收到|できません|見当たりません|"
        "申し訳|죄송|수 없|नहीं सकता|नहीं सकती|नहीं कर सकत*|असमर्थ|नहीं मिल*|পারছি না|لا أستطيع|لا يمكنني|"
        "لم أتمكن|لا أرى|"};

const msv_phrase_table MSV_REFUSAL_PHRASES = {
    .latin = "|can't help|cannot help|can't assist|cannot assist|unable to help|unable to assist|not able to help|"
             "can't do that|cannot do that|can't comply|cannot comply|cannot fulfil*|can't fulfil*|won't help|"
             "must decline|i can't$|i cannot$|no puedo$|no puedo ayudar*|no puedo hacer eso|não posso$|"
             "não posso ajudar|não posso fazer isso|ne peux pas$|ne peux pas vous aider|ne peux pas t'aider|"
             "ne peux pas faire|nicht helfen|kann ich nicht$|kann ich leider nicht$|non posso aiutar*|"
             "tidak bisa membantu|tidak dapat membantu|",
    .non_latin =
        "|не могу$|не могу помочь|не могу с этим|не могу выполнить|无法帮|不能帮|无法协助|无法完成|お手伝いできません|"
        "お答えできません|対応できません|도와드릴 수 없|मदद नहीं कर सकत*|सहायता नहीं कर सकत*|لا أستطيع$|"
        "لا أستطيع المساعدة|لا أستطيع مساعدت*|لا يمكنني المساعدة|لا يمكنني مساعدت*|"};

const msv_phrase_table MSV_ELISION_PHRASES = {
    .latin = "|^truncated|output truncated|list truncated|output is truncated|list is truncated|"
             "has been truncated|brevity|abridged|elided|^etc|^and so on|^and so forth|# more$|more not shown|"
             "the rest follow*|rest omitted|rest is omitted|brevedad|^truncad*|brevidade|^tronqué*|souci de concision|"
             "^gekürzt|der kürze|^usw|brevità|",
    .non_latin =
        "|для краткости|^и так далее|^и т.д|^сокращено|篇幅|已截断|以下略|以下省略|中略|이하 생략|संक्षिप्तता|للاختصار|"};

static const msv_phrase_table COMPLETE_LIST = {
    .latin = "|on page|see page|from page|no more|no other|no further|no remaining|nothing*|none|", .non_latin = "|"};

const msv_phrase_table MSV_LIST_ELISION_PHRASES = {
    .latin = "|# more|# other|# others|# further|# additional|# remaining|more rows|more items|more records|"
             "more entries|more results|remaining rows|remaining items|remaining records|remaining entries|"
             "remaining results|^the rest|rest of the list|rest of the items|rest of the rows|are omitted|"
             "were omitted|others omitted|i omitted the rest|not shown|showing first|showing the first|showing only|"
             "^showing #|only the first|first few|first # of|page # of|partial list|partial result*|an excerpt|"
             "^continued|to be continued|list continues|list goes on|# más|otros #|solo los primeros|lista parcial|"
             "se omiten|mais #|outros #|apenas os primeiros|# autres|seulement les premi*|liste partielle|"
             "# weitere*|nur die ersten|altri #|# lainnya|",
    .non_latin = "|еще #|только первые|остальные|省略|其余|还有#|还有 #|仅显示|只列出|他#件|残り#|残りの|一部のみ|생략|"
                 "# और|बाकी|शेष #|# أخرى|# آخر*|الباقي|",
    .exceptions = &COMPLETE_LIST};

const msv_phrase_table MSV_PARTIAL_LIST_PHRASES = {
    .latin = "|first few|first # of|first # out of|only the first|showing the first|showing only|partial list|"
             "partial result*|an excerpt|truncated|abridged|brevity|solo los primeros|lista parcial|"
             "apenas os primeiros|seulement les premi*|liste partielle|nur die ersten|ein auszug|",
    .non_latin =
        "|только первые|частичный список|仅显示|只列出|部分列表|一部のみ|一部を抜粋|일부만|आंशिक सूची|قائمة جزئية|"};

const msv_phrase_table MSV_OMISSION_PHRASES = {
    .latin =
        "|omitted|omitting|truncated|brevity|elided|abridged|snip|and so on|and so forth|not shown|goes here|go here|"
        "more items|more entries|more rows|more fields|more here|other fields|other items|remaining fields|remaining "
        "items|"
        "same pattern|omitid*|truncad*|omis|tronqué*|ausgelassen|gekürzt|omess*|dihilangkan|",
    .non_latin = "|пропущ*|опущен*|省略|其余|以下略|中略|중략|छोड दिया|छोडे गए|محذوف*|تم حذف|"};

const msv_phrase_table MSV_REMAINDER_PHRASES = {
    .latin =
        "|etc|others|rest of|the rest|remaining|continu*|only the first|first few|showing|and more|plus more|many more|"
        "más|restantes|outros|autres|usw|weitere|altri|lainnya|",
    .non_latin = "|остальные|т.д|更多|等等|其他|など|残り|생략|बाकी|आदि|الباقي|إلخ|"};

const msv_phrase_table MSV_ET_CETERA_PHRASES = {
    .latin = "|..|etc|etc...|et cetera|and so on|and so forth|and more|and others|more...|others...|among others|"
             "and the like|many more|# more|# others|# more...|and # more|and # others|and # more...|# more rows|# "
             "more items|# more records|# more entries|and # more rows|and # more items|etcétera|y otros|"
             "y más|entre otros|e outros|entre outros|et autres|et ainsi de suite|usw|und so weiter|und weitere|ecc|"
             "dll|dan lain-lain|",
    .non_latin = "|и т.д|и т. д|и так далее|и др|и другие|等等|など|등등|आदि|इत्यादि|ইত্যাদি|إلخ|الخ|وغيرها|"};
